"""Each kind of finding, on a program with the flaw and on its healthy twin."""
import math
import os

from harness import (build, collect, line_of, need, need_cpus, need_perf_event, on_a_quiet_machine,
                     plain_only, report, rows, run, sample)

SOURCE = "findings/flaws.c"


def findings_on_a_quiet_run(*command, options=()):
    on_a_quiet_machine(lambda: collect(*command, options=options),
                       math.inf if "oversubscription" in command else 0.15)
    return rows("findings")


def check(case, kind=None, function=None, options=(), lines=0):
    need_cpus(2)
    program, kind = build(SOURCE, "-fopenmp"), kind or case.replace("_", "-")
    found = findings_on_a_quiet_run(program, case, options=options)
    finding = next((row for row in found if row["kind"] == kind), None)
    assert finding and finding["function"].split()[0] == (function or case), found
    assert abs(finding["line"] - line_of(SOURCE, f"/* {case} */")) <= lines, finding
    assert finding["evidence"] and finding["advice"] and 0 < finding["percent"] <= 100
    twin = findings_on_a_quiet_run(program, case, "healthy", options=options)
    assert kind not in [row["kind"] for row in twin], twin
    return finding


def test_false_sharing():
    evidence = check("false_sharing")["evidence"]
    assert "counts[0]" in evidence and "counts[1]" in evidence


def test_true_sharing():
    assert "totals[0]" in check("true_sharing")["evidence"]


def test_imbalance_in_a_region():
    assert "Thread 2" in check("imbalance")["evidence"]


def test_imbalance_of_threads():
    assert "thread 3" in check("thread_imbalance", "imbalance", "share_of_work")["evidence"]


def test_barrier_overhead():
    assert "outward" in check("barrier_overhead", lines=2)["advice"]


def test_serial():
    bound = float(check("serial", function="prepare")["evidence"].split()[-1])
    assert 2.3 < bound < 4  # a third of the work is serial


def test_lock_contention():
    check("lock_contention")


def test_oversubscription():
    assert "on 1 CPU" in check("oversubscription")["evidence"]


def test_migration():
    need_perf_event()
    check("migration")


def test_stride():
    assert "8192 bytes" in check("stride")["evidence"]


def test_scalar_loop():
    check("scalar_loop")


def test_sparse_struct():
    assert "charge" in check("sparse_struct")["advice"]


def test_allocation():
    check("allocation", lines=3)


def test_first_touch():
    need_perf_event()
    assert "Thread 1" in check("first_touch", options=["-a", "memory"])["evidence"]


def test_too_few_samples_give_no_finding():
    collect(build(SOURCE, "-fopenmp"), "stride", options=["-F", "100"])
    assert not rows("findings") and "at least" in report("findings")["notes"][0]


@plain_only
def test_sp_waits_at_the_barriers_of_its_lhs_functions():
    need_cpus(2)
    for compiler in ("gcc", "clang"):
        program, waits = sample("sp", compiler=compiler), {}
        for variant in ("tuned", "initial"):
            found = findings_on_a_quiet_run("env", "OMP_NUM_THREADS=2", program, "W", variant)
            waits[variant] = sum(row["seconds"] for row in rows("waits"))
        assert found[0]["kind"] == "barrier-overhead" and found[0]["function"][:3] == "lhs", found
        assert waits["tuned"] < waits["initial"] / 2, waits


@plain_only
def test_a_slow_rank_is_named():
    need("mpicc", "mpirun")
    program = build("findings/slow_rank.c", "-fopenmp", compiler="mpicc")

    def slow_ranks(*arguments):
        run("mpirun", "-n", "3", "--oversubscribe", "--bind-to", "none", "--mca", "pml", "ob1",
            "--mca", "btl", "self,vader", "--mca", "oob_tcp_if_include", "lo", "ptu", "collect",
            "--", program, *arguments, env={"OMP_WAIT_POLICY": "passive", "TMPDIR": os.getcwd()})
        return [(row["function"], row["evidence"][:6]) for row in rows("findings")
                if row["kind"] == "imbalance" and "MPI" in row["evidence"]]

    assert slow_ranks() == [("refine", "Rank 1")]
    assert slow_ranks("healthy") == []
