"""What collecting costs the program, the user and the disk."""
import statistics
import subprocess
import time

from measure import (PERF_REPORT, PERF_WHOLE_STACKS, Command, held, medians, megabytes, perf_record,
                     printed, ptu_collect, run, seconds, show, sliced_seconds, slowdowns, summary)
from recordings import COMPILE, SOLVER, compile_recording, many_units, solver_recording

MALLOC_HEAVY = ["env", "PYTHONMALLOC=malloc", "/usr/bin/python3", "-c",
                "import ast, inspect, typing\n"
                "source = inspect.getsource(typing)\n"
                "for _ in range(100): ast.dump(ast.parse(source))"]


def overhead() -> None:
    """Time taken from two busy threads with 25 KB stacks, above an unprofiled run"""
    busy, sharing = ["stolen", "4"], ["stolen", "4", "share"]
    unread = [*PERF_WHOLE_STACKS, "--overwrite", "-m", "1024"]
    whole = perf_record(busy, PERF_WHOLE_STACKS)
    # perf fills half a gigabyte of page cache. A virtual machine that hands idle memory back to its
    # host fills that far faster for two seconds after a file was deleted, so both are measured.
    recycling = ["sh", "-c", 'rm perf.data && exec "$@"', "sh",
                 *perf_record(["stolen", "1.5"], PERF_WHOLE_STACKS)]
    settle = ["sh", "-c", "rm perf.data*; sleep 5; echo 0"]
    alone, *figures, _, sharing_alone, shared = medians(
        [busy, ptu_collect(busy), ["deny_perf_event", *ptu_collect(busy)], perf_record(busy),
         perf_record(busy, unread), whole, recycling, settle, sharing, ptu_collect(sharing)],
        printed)
    ptu, timers, floor, copies, perf, recycled = (figure - alone for figure in figures)
    shared -= sharing_alone
    show("perf without stacks (the kernel's floor)", f"{floor:.2f}%")
    show("the kernel's copies, which nobody reads", f"{copies:.2f}%")
    show("ptu", f"{ptu:.2f}%")
    for name, theirs in (("perf with 64 KB copies", perf),
                         ("the same, in memory just freed", recycled)):
        show(name, f"{theirs:.2f}%: ptu takes {ptu / theirs:.2f} of it", "at most 1/3",
             ptu <= theirs / 3)
    show("ptu above the floor", f"{ptu - floor:.2f} points", "aim: 1", ptu - floor <= 1)
    show("ptu with false sharing present", f"{shared:.2f}%", "1 point more", shared <= ptu + 1)
    show("ptu with CPU timers", f"{timers:.2f}%", "at most 2%", timers <= 2)


def locks() -> None:
    """A program that does little but wait for a lock and a condition"""
    program = ["handoff"]
    with_switches = perf_record(program, [*PERF_WHOLE_STACKS, "--switch-events"])
    floor, perf, ptu = slowdowns(
        program, [perf_record(program), with_switches, ptu_collect(program)], 9)
    show("slow-down under perf without stacks", f"{floor:.1f}%")
    show("under perf, with stacks and switches", f"{perf:.1f}%")
    show("under ptu", f"{ptu:.1f}%")
    show("file", f"{megabytes('run.ptu'):.3f} MB, perf's {megabytes('perf.data'):.1f} MB")


def memory() -> None:
    """`-a memory` on python3 with every object from malloc, and on clang++"""
    for name, program, count in (("python3", MALLOC_HEAVY, 15), ("clang++", COMPILE, 5)):
        pair = [held(program), ptu_collect(held(program), options=["-a", "memory"])]
        rounds = (sliced_seconds(pair) for _ in range(count))
        slower = statistics.median(100 * (ptu / alone - 1) for alone, ptu in rounds)
        show(f"{name}: slow-down", f"{slower:.1f}%", "at most 10%", slower <= 10)
        alone, ptu = (run(each).peak_megabytes
                      for each in (program, ptu_collect(program, options=["-a", "memory"])))
        show(f"{name}: peak memory, alone and under ptu", f"{alone:.0f} MB, {ptu:.0f} MB")


def calls() -> None:
    """`-a calls` on two threads that call one tiny function"""
    program = ["hot_calls", "2", "100000000"]
    alone, ptu = medians([program, ptu_collect(program, options=["-a", "calls"])], printed)
    show("added to each call", f"{ptu - alone:.1f} ns", "at most 20 ns", ptu - alone <= 20)


def steady() -> None:
    """The collector's peak memory on a steady program, at 10 kHz"""
    script = "stolen $0 share >/dev/null; awk '/VmHWM/ { print $2 / 1024 }' /proc/$PPID/status"
    short, long = (printed(run(["ptu", "collect", "-o", "run.ptu", "-F", "10000", "--",
                                "sh", "-c", script, length])) for length in ("3", "30"))
    show("after 3 s and 30 s", f"{short:.1f} MB, {long:.1f} MB", "no growth", long <= 1.1 * short)


def start() -> None:
    """Profiling `true`"""
    perf, ptu = medians([perf_record(["true"]), ptu_collect(["true"])], seconds, 11)
    show("ptu and perf", f"{1000 * ptu:.0f} ms, {1000 * perf:.0f} ms: {perf / ptu:.1f}x",
         "at least 4x", perf >= 4 * ptu)


def size() -> None:
    """Files, beside `perf record -z --call-graph dwarf`"""
    for name, command, ours in (("SP", SOLVER, solver_recording()),
                                ("clang++", COMPILE, compile_recording())):
        run(perf_record(command, ["-z", "--call-graph", "dwarf"]))
        ptu, perf = megabytes(ours), megabytes("perf.data")
        show(name, f"{ptu:.3f} MB, perf's {perf:.2f} MB: {perf / ptu:.1f}x", "at least 5x",
             perf >= 5 * ptu)


def noting_exit(command: Command) -> Command:
    return ["sh", "-c", '"$@" && date +%s.%N', "sh", *command]


def seconds_to_report(record: Command, report: Command) -> float:
    exit_time = float(run(record).output)
    subprocess.run(report, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
    return time.time() - exit_time


def answer() -> None:
    """From the exit of a clang++ compile to the first report"""
    timed = noting_exit(COMPILE)
    ptu = seconds_to_report(ptu_collect(timed), ["ptu", "report", "-i", "run.ptu"])
    facts = summary("run.ptu")
    whole = 100 * (1 - facts["truncated_stacks"] / facts["samples"])
    show("whole stacks", f"{whole:.1f}% of {facts['samples']}", "at least 99%", whole >= 99)
    for name, copies in (("8 KB", ["--call-graph", "dwarf"]), ("64 KB", PERF_WHOLE_STACKS)):
        perf = seconds_to_report(perf_record(timed, copies), PERF_REPORT)
        show(f"ptu and perf with {name} copies", f"{ptu:.2f} s, {perf:.2f} s: {perf / ptu:.1f}x",
             "at least 3x", perf >= 3 * ptu)


def dwarf() -> None:
    """From exit to the hottest lines, for a program with much DWARF and samples in every unit"""
    for units in (25, 250):
        program = many_units(units)
        timed = noting_exit([program])
        ptu = seconds_to_report(ptu_collect(timed),
                                ["ptu", "report", "hotspots", "--by", "line", "-i", "run.ptu"])
        perf = seconds_to_report(perf_record(timed), [*PERF_REPORT, "--sort", "srcline"])
        show(f"{megabytes(program):.0f} MB: ptu and perf",
             f"{ptu:.2f} s, {perf:.2f} s: {perf / ptu:.1f}x")


PARTS = [overhead, locks, memory, calls, steady, start, size, answer, dwarf]
