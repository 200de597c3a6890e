"""`-a calls` counts exactly, and changes nothing that the program can see."""
from pathlib import Path

from harness import PROGRAMS, build, collect, folded, need, plain_only, report, rows, run

COUNTS = {"fibonacci": 21891, "thrower": 1000, "forwarder": 1000, "on_signal": 1000,
          "in_child": 2000, "main": 1}


def count(*command, options=()):
    """Gives the program's output, and the rows by function."""
    output = collect(*command, options=("-a", "calls", *options)).stdout
    return output, {row["function"]: row for row in rows("calls")}


def expect_counts(program, *wrapper):
    output, found = count(*wrapper, program)
    assert output == "6765 500\n"
    found = {name: row["calls"] for name, row in found.items() if row["module"] == program.name}
    assert {name: found.get(name) for name in COUNTS} == COUNTS
    assert [calls for name, calls in found.items() if "work::shared" in name] == [10_000_000]
    assert "never" not in found


def test_counts_are_exact():
    expect_counts(build("calls/counts.cpp"))


@plain_only
def test_other_builds():
    expect_counts(build("calls/counts.cpp", "-O0", "-no-pie"))
    expect_counts(build("calls/counts.cpp", "-fcf-protection"))
    expect_counts(build("calls/counts.cpp", compiler="clang++"))


def test_behind_a_wrapper():
    expect_counts(build("calls/counts.cpp"), "env")


def test_processes_add_up():
    program = build("calls/hot_calls.c")
    _, found = count("sh", "-c", f"for i in 1 2 3 4 5 6; do {program} 1 1000 & done; wait",
                     options=("--module", program.name))
    assert found["tiny"]["calls"] == 6000 and found["main"]["calls"] == 6
    assert {row["module"] for row in found.values()} == {program.name}


def test_program_runs_on_after_the_recording():
    result = collect("sh", "-c", "sleep 0.5; env echo done", options=("-a", "calls", "-d", 0.1),
                     timeout=30)
    assert result.stdout == "done\n"


def test_awkward_entries():
    program = build("calls/entries.c")
    output, found = count(program)
    assert output == run(program).stdout and output.endswith(" kept\n")
    for name in ("landing", "pc_relative", "pc_relative_immediate", "short_branch", "tail_call",
                 "direct_call", "indirect_call", "enters_later"):
        assert found[name]["calls"] == 100, found[name]
    assert found["tiny"]["calls"] == 300 and found["store_state"]["calls"] == 4096
    for name, reason in {"early_call": "jump lands", "loop_at_entry": "loop",
                         "loop_inside": "jump lands", "no_long_form": "cannot be moved",
                         "entered_later": "jump lands", "crowded": "too short"}.items():
        assert found[name]["calls"] is None and reason in found[name]["not_counted"], found[name]


def test_stripped_program():
    _, found = count(build("calls/hot_calls.c", "-s"), 2, 12345)
    assert 2 * 12345 in [row["calls"] for row in found.values()]


def test_chosen_functions():
    _, found = count(build("calls/counts.cpp"),
                     options=("--function", "shared", "--function", "n*ver",
                              "--function", "absent"))
    assert sorted(row["calls"] for row in found.values()) == [0, 10_000_000]
    assert "'absent'" in run("ptu", "report", "calls").stdout
    assert [row["calls"] for row in rows("calls", "--function", "never")] == [0]


def test_chosen_library():
    output, found = count(build("calls/counts.cpp"),
                          options=("--module", "libc", "--module", "libstdc++"))
    assert output == "6765 500\n" and "fibonacci" not in found
    assert found["__cxa_throw"]["calls"] == 500 and found["raise"]["calls"] == 1000


def test_stacks_through_detours():
    count(build("calls/hot_calls.c"), 2, 60_000_000)
    stacks = {stack: samples for stack, samples in folded().items() if "clone" in stack[0]}
    total = sum(folded().values())
    tails = {stack[stack.index("caller"):] for stack in stacks if "caller" in stack}
    assert sum(stacks.values()) >= 0.95 * total
    assert ("caller", "tiny", "ptu_count_call") in tails
    assert all(tail[1] == "tiny" for tail in tails if "ptu_count_call" in tail), tails


def test_static_program_is_refused():
    result = collect(build("calls/hot_calls.c", "-static"), 1, 1, options=("-a", "calls"), status=1)
    assert "statically linked" in result.stderr and not result.stdout


def test_view_says_what_was_not_measured():
    collect("true")
    document = report("calls")
    assert not document["rows"] and any("-a calls" in note for note in document["notes"])


@plain_only
def test_compiler_gives_the_same_output():
    need("gcc")
    command = ("gcc", "-O2", "-S", "-o", "-", "-D_GNU_SOURCE", f"-I{PROGRAMS.parents[1]}",
               PROGRAMS / "unwind/stacks.c")
    output, found = count(*command)
    assert output == run(*command).stdout
    assert sum(row["module"] == "cc1" and bool(row["calls"]) for row in found.values()) > 2000


@plain_only
def test_python_gives_the_same_output():
    need("python3")
    Path("script.py").write_text(
        "import json, re, decimal\n"
        "print(json.dumps(re.findall('.7', str(decimal.Decimal(2).sqrt()))))")
    output, found = count("python3", "script.py")
    assert output == run("python3", "script.py").stdout and found


def test_aliases_and_functions_that_the_loader_chooses():
    program = build("calls/names.c")
    found = count(program)[1]
    assert found["cloned"]["calls"] is None and "variants" in found["cloned"]["not_counted"]
    assert [row["calls"] for name, row in found.items() if name.startswith("cloned.")] == [1000]
    found = count(program, options=("--function", "longer_alias", "--function", "fortran"))[1]
    assert [row["calls"] for row in found.values()] == [1000, 1000], found
