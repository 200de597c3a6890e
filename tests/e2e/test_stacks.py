"""Stacks come out true, or else marked truncated, in the programs that are hardest to unwind."""
import os
import re
from pathlib import Path

from harness import (PROGRAMS, Skip, build, collect, collect_with_timers, folded, has_perf_event,
                     need, need_perf_event, plain_only, summary)

TRUNCATED = "[truncated]"


def count(stacks, condition):
    return sum(samples for stack, samples in stacks.items() if condition(stack))


def under(stacks, function):
    """The stacks that pass through `function`, cut off below its innermost call."""
    found = {}
    for stack, samples in stacks.items():
        if function in stack:
            stack = stack[:len(stack) - stack[::-1].index(function)]
            found[stack] = found.get(stack, 0) + samples
    assert sum(found.values()) >= 20, f"{function} was hardly sampled: {stacks}"
    return found


def expect(*functions, whole=0.95, root="_start"):
    """The last function is reached by way of just these, or is marked truncated."""
    stacks = under(folded(), functions[-1])
    for stack in stacks:
        if stack[0] == TRUNCATED:
            assert functions[-len(stack) + 1:] == stack[1:], stack
        else:
            assert stack[-len(functions):] == functions and root in stack[0], stack
    share = count(stacks, lambda stack: stack[0] != TRUNCATED) / sum(stacks.values())
    assert share >= whole, f"{share:.1%} of the stacks are whole"


def run_case(name, *flags, seconds=0.4, depth=1, compiler=None, options=()):
    collect(build("unwind/stacks.c", *flags, compiler=compiler), name, seconds, depth,
            options=options)


def test_recursion_of_50_kilobytes():
    run_case("recursion", depth=230)
    expect("main", "recursion", *["descend"] * 230, "work")


def test_recursion_of_a_megabyte():
    run_case("recursion", depth=5000, seconds=0.6)
    expect("main", "recursion", *["descend"] * 5000, "work")
    assert summary()["completed_stacks"] > 0


def test_megabyte_frames():
    run_case("untouched_frame")
    expect("main", "untouched_frame", "work")
    run_case("busy_frame")
    expect("main", "busy_frame")


def test_megabyte_frame_in_a_thread():
    run_case("thread")
    expect("thread_main", "untouched_frame", "work", root="clone")


def test_megabyte_frames_that_take_turns():
    run_case("sweeps", seconds=1)
    for axis in "xyz":
        # CPU timers give a quarter of the samples, and so less evidence of each caller.
        expect("main", "sweeps", f"sweep_{axis}", whole=0.6 if has_perf_event() else 0.3)


def test_megabyte_frame_with_timers():
    collect_with_timers(build("unwind/stacks.c"), "untouched_frame", 0.5)
    expect("main", "untouched_frame", "work", whole=0.8)


def test_fortran_automatic_array():
    collect(build("unwind/automatic.f90", "-fstack-arrays", "-fno-inline", "-fno-ipa-sra"))
    stacks = under(folded(), "relax")
    whole = count(stacks, lambda stack: stack[0] == "_start" and "main" in stack)
    assert whole >= 0.95 * sum(stacks.values()), stacks
    assert all(stack[-2] == "solve" for stack in stacks), stacks


def test_realigned_frames():
    for size in (100, 1 << 20):
        run_case("realigned_frame", depth=size)
        expect("main", "realigned_frame", "work")


def expect_handler(case):
    stacks = under(folded(), "work")
    # The C library's trampoline, between the two, has no name where it is stripped.
    whole = count(stacks, lambda stack: stack[0] == "_start" and stack[-2] == "handler"
                  and stack[-6:-3] == ("main", case, "interrupted"))
    truncated = count(stacks, lambda stack: stack[0] == TRUNCATED)
    assert whole + truncated == sum(stacks.values()) and truncated <= 0.05 * whole, stacks


def test_signal_handler():
    for flags in ((), ("-static",)):
        if flags:
            need_perf_event()
        run_case("signal_handler", *flags)
        expect_handler("signal_handler")


def test_alternate_signal_stack():
    run_case("alternate_stack")
    expect_handler("alternate_stack")


def test_switched_stack_has_no_invented_caller():
    run_case("switched_stack")
    for stack in under(folded(), "work"):
        assert stack[0] == TRUNCATED and stack[-2:] == ("coroutine", "work"), stack
        # Where the C library is stripped, __start_context is named by its address.
        assert len(stack) == 4 and re.search("start_context|0x", stack[1]), stack


def test_assembly_without_unwind_information():
    run_case("assembly")
    stacks = set(under(folded(), "work"))
    whole, = (stack for stack in stacks if "kernel" in stack)
    assert whole[0] == "_start" and whole[-4:] == ("main", "assembly", "kernel", "work")
    assert stacks - {whole} == {(TRUNCATED, "bare", "work"), (TRUNCATED, "pushing", "work")}


def test_only_debug_frame():
    for compiler in ("gcc", "clang"):
        run_case("recursion", "-fno-asynchronous-unwind-tables", "-fno-unwind-tables", depth=3,
                 compiler=compiler)
        expect("main", "recursion", "descend", "descend", "descend", "work")


def test_frame_pointers_and_no_optimisation():
    run_case("recursion", "-O0", depth=400)
    expect("main", "recursion", *["descend"] * 400, "work")


def expect_only_under(caller, seen):
    stacks = folded()
    total = sum(stacks.values())
    right = count(stacks, lambda stack: stack[0] == "_start" and caller in stack
                  and stack[stack.index(caller) - 1] == "main")
    assert right >= 0.97 * total, stacks
    inside = [stack for stack in stacks if seen in stack[-1]]
    assert inside and all(stack[0] != TRUNCATED for stack in inside), stacks


def test_vdso():
    run_case("vdso")
    expect_only_under("vdso", "clock_gettime")


def test_plt():
    run_case("plt", "-Wl,-z,lazy")
    expect_only_under("plt", "strlen@plt")


def test_plt_without_unwind_information():
    need("ld.lld")
    run_case("plt", "-Wl,-z,lazy", "-fuse-ld=lld")
    expect_only_under("plt", "strlen@plt")


def test_static_program():
    need_perf_event()
    run_case("library_call", "-static")
    expect_only_under("library_call", "strlen")


def plugins():
    return [build("unwind/plugin.c", "-shared", "-fPIC", f"-DNAME={name}", f"-DFRAME_BYTES={size}")
            for name, size in (("first", 256), ("second", 2048))]


def test_another_library_at_the_same_address():
    places = collect(build("unwind/loader.cpp"), "turns", *plugins()).stdout.split()
    stacks = folded()
    totals = []
    for name in ("first", "second"):
        found = under(stacks, name)
        assert all(stack[0] == "_start" and stack[-3] == "main" and stack[-2].startswith("visit")
                   for stack in found), found
        totals.append(sum(found.values()))
    assert 0.6 < totals[0] / totals[1] < 1.6, totals
    if len(set(places)) > 1:
        raise Skip("the loader did not use the address again")


def test_exceptions_and_dlopen_in_a_loop():
    collect(build("unwind/loader.cpp"), "storm", *plugins())
    stacks = folded()
    whole = count(stacks, lambda stack: "clone" in stack[0]
                  and any(name.startswith("storm") for name in stack))
    assert whole >= 0.9 * sum(stacks.values()), stacks
    assert not count(stacks, lambda stack: "main" in stack
                     and any(name.startswith(("storm", "fail")) for name in stack))


def alternate(a_microseconds, b_microseconds, levels=0, flags=()):
    """Runs two_callers, and gives the share of its samples that name a caller."""
    collect(build("unwind/two_callers.c", *flags), 1.2, a_microseconds, b_microseconds, levels)
    stacks = folded()
    total = count(stacks, lambda stack: "leaf_a" in stack or "leaf_b" in stack)
    wrong, right = (count(stacks, lambda stack: any(f"leaf_{leaf}" in stack and
                                                    f"caller_{caller}" in stack
                                                    for leaf, caller in pairs))
                    for pairs in (("ab", "ba"), ("aa", "bb")))
    assert wrong < 0.005 * total, \
        f"{wrong} of {total} name the wrong caller at {a_microseconds}/{b_microseconds} µs"
    return right / total


@plain_only
def test_callers_that_alternate_quickly():
    alternate(5, 5)
    alternate(95, 5, flags=("-DCOUNTER",))
    alternate(1000, 1000, flags=("-DCOUNTER",))
    alternate(9500, 500)


def test_callers_that_alternate_above_recursion():
    alternate(190, 10, levels=100, flags=("-DCOUNTER",))


def test_callers_that_alternate_slowly_are_named():
    assert alternate(300000, 300000) > 0.6


def whole_share():
    figures = summary()
    return 1 - figures["truncated_stacks"] / figures["samples"]


@plain_only
def test_clang_on_templates():
    need("clang++")
    need_perf_event()
    collect("clang++", "-std=c++17", "-O2", "-c", PROGRAMS / "unwind/template_heavy.cpp")
    # A starved collector reads the stack too late. docs/stacks.md has the figure when idle.
    assert whole_share() >= 0.95


@plain_only
def test_xz_and_python():
    need("xz", "python3")
    Path("input").write_bytes(os.urandom(1 << 21).hex().encode())
    collect("sh", "-c", "exec xz < input > output")
    assert whole_share() >= 0.99
    collect("python3", "-c", "import json, re\nfor i in range(800000):\n"
            "    re.sub('[0-9]', 'x', json.dumps(sorted([i, 3, 2], key=lambda n: -n)))")
    assert whole_share() >= 0.99
