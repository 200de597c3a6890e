"""OpenMP stacks, constructs and regions, with libgomp and with LLVM's libomp.

Amounts are checked with passive waiting, which does not depend on having a CPU to spin on.
"""
from harness import (SAMPLES, build, collect, folded, line_of, need_cpus, need_perf_event,
                     on_a_quiet_machine, plain_only, rows, sample)

SOURCE = "threads/constructs.c"
COMPILERS = ("gcc", "clang")


def profile(case, compiler, *flags, policy="passive"):
    collect(build(SOURCE, "-fopenmp", *flags, compiler=compiler), case,
            env={"OMP_WAIT_POLICY": policy})


def profile_side_by_side(*arguments, **options):
    on_a_quiet_machine(lambda: profile(*arguments, **options), seconds=0.05)


def region(function, mark):
    return f"{function} [omp constructs.c:{line_of(SOURCE, f'/* {mark} */')}]"


def waits():
    return {(row["function"], row["reason"]): row["seconds"] for row in rows("waits")}


def samples_with(stacks, *functions):
    return sum(count for stack, count in stacks.items() if set(functions) <= set(stack))


def check_phases(compiler, *flags):
    profile_side_by_side("phases", compiler, *flags)
    found = waits()
    assert found["serial", "omp idle"] > 0.1, found
    assert found[region("slow_opener", "slow opener"), "omp end barrier"] > 0.1, found
    assert found[region("slow_worker", "slow worker"), "omp end barrier"] > 0.1, found

    regions = {row["function"]: row for row in rows("regions")}
    for name, seconds in (("balanced", 0.4), ("slow_opener", 0.24), ("slow_worker", 0.2)):
        assert abs(regions[name]["work_seconds"] - seconds) < 0.06, regions
    assert regions["slow_worker"]["imbalance_percent"] > 20, regions
    assert regions["balanced"]["imbalance_percent"] < 10, regions

    stacks = folded("--thread", "2")
    assert samples_with(stacks, "main", "phases", "work") >= 0.9 * samples_with(stacks, "work")


def test_waits_belong_to_regions_and_serial_code():
    for compiler in COMPILERS:
        check_phases(compiler)


@plain_only
def test_other_ways_to_build():
    check_phases("gcc", "-O0")
    check_phases("clang", "-O0")
    check_phases("gcc", "-fno-plt", "-no-pie")


@plain_only
def test_constructs_are_named():
    body = region("locks", "locks")
    for compiler in COMPILERS:
        for policy in ("passive", "active"):
            if policy == "active":
                need_cpus(2)
            profile_side_by_side("locks", compiler, policy=policy)
            found = waits()
            assert {("orphan", "omp barrier"), (body, "omp critical"), (body, "omp lock"),
                    (body, "omp end barrier")} <= set(found), (compiler, policy, found)
            unnamed = [row for row in rows("hotspots") if "+0x" in row["function"]]
            assert not any("omp" in row["module"] for row in unnamed), unnamed


@plain_only
def test_idle_workers_between_very_short_regions():
    need_cpus(2)
    for compiler in COMPILERS:
        profile("fine", compiler, policy="active")
        idle = {function: seconds for (function, reason), seconds in waits().items()
                if reason == "omp idle" and not function.startswith(("[", "fine ["))}
        assert max(idle, key=idle.get) == "brief_serial", idle


@plain_only
def test_a_worker_never_gets_the_wrong_opener():
    need_perf_event()
    for compiler in COMPILERS:
        for case in ("slow-callers", "fast-callers"):
            profile(case, compiler)
            stacks = folded("--thread", "2")
            work = samples_with(stacks, "brief_work")
            assert samples_with(stacks, "lazy_caller", "brief_work") <= 0.05 * work + 2, stacks
            if case == "slow-callers":
                assert samples_with(stacks, "busy_caller", "brief_work") >= 0.5 * work, stacks


def test_nested_regions_and_tasks():
    for compiler in COMPILERS:
        profile("nested", compiler)
        stacks = folded()
        whole = ("main", region("nested", "outer"), region("inner", "inner"), "work")
        assert samples_with(stacks, *whole) >= 0.9 * samples_with(stacks, "work"), stacks

        profile("tasks", compiler)
        stacks = folded()
        assert samples_with(stacks, "main", "tasks", "work") >= 0.9 * samples_with(stacks, "work")
        tasks, = rows("regions")
        assert abs(tasks["work_seconds"] - 0.4) < 0.1, tasks


@plain_only
def test_fortran():
    collect(build("threads/uneven.f90", "-fopenmp"), env={"OMP_WAIT_POLICY": "passive"})
    sweep, = rows("regions")
    assert "sweep" in sweep["function"] and sweep["imbalance_percent"] > 10, sweep
    assert sweep["line"] == line_of("threads/uneven.f90", "omp parallel")
    assert ("omp barrier" in {row["reason"] for row in rows("waits", "--function", "sweep")})


@plain_only
def test_barriers_of_sp_are_at_their_loops():
    source = (SAMPLES / "sp/lhs.c").read_text().splitlines()
    for compiler in COMPILERS:
        collect(sample("sp", compiler=compiler), "S", "initial",
                env={"OMP_NUM_THREADS": "2", "OMP_WAIT_POLICY": "passive"})
        barriers = [row for row in rows("waits", "--by", "line")
                    if row["reason"] == "omp barrier" and "lhs.c" in str(row["file"])]
        assert barriers, compiler
        for row in barriers:
            assert row["function"][:4] in ("lhsx", "lhsy", "lhsz"), row
            assert "#pragma omp for" in source[row["line"] - 2:row["line"]], row
