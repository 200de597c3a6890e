"""What the parts of the benchmark share: running, timing and printing.

Every part runs as an ordinary user on two CPUs, in a scratch folder, with ptu, the samples and the
benchmark's programs on PATH.
"""
import contextlib
import json
import os
import resource
import select
import signal
import statistics
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable, Sequence

Command = Sequence[str]

RATE = ["-F", "997"]
PERF_RECORD = ["perf", "record", "-q", "-N", "-B", "--no-bpf-event", "--user-callchains", *RATE]
PERF_REPORT = ["perf", "report", "--stdio", "--no-inline"]
PERF_WHOLE_STACKS = ["--call-graph", "dwarf,65528"]


@dataclass
class Outcome:
    seconds: float
    peak_megabytes: float
    output: str


def run(command: Command, keep_output: bool = True) -> Outcome:
    os.sync()  # or the writing back of one command's large file would disturb the next
    with open("errors.txt", "w+") as errors:
        start = time.monotonic()
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=errors,
                                   stdout=subprocess.PIPE if keep_output else subprocess.DEVNULL)
        output = process.stdout.read().decode(errors="replace") if process.stdout else ""
        usage: resource.struct_rusage
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.monotonic() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            errors.seek(0)
            raise SystemExit(f"{' '.join(command)} failed:\n{errors.read()}")
    return Outcome(seconds, usage.ru_maxrss / 1024, output)


def ptu_collect(command: Command, output: str = "run.ptu", options: Command = ()) -> Command:
    return ["ptu", "collect", "-o", output, *RATE, *options, "--", *command]


def perf_record(command: Command, options: Command = ()) -> Command:
    return [*PERF_RECORD, "-o", "perf.data", *options, "--", *command]


def in_turns(commands: Sequence[Command], figure: Callable[[Outcome], float],
             rounds: int) -> list[list[float]]:
    """The figures of each round. The commands take turns, so that drift hits all alike."""
    return [[figure(run(command)) for command in commands] for _ in range(rounds)]


def medians(commands: Sequence[Command], figure: Callable[[Outcome], float],
            rounds: int = 5) -> list[float]:
    return [statistics.median(column) for column in zip(*in_turns(commands, figure, rounds))]


def slowdowns(alone: Command, others: Sequence[Command], rounds: int) -> list[float]:
    """For commands that print their seconds: the median percentage above `alone` in a round."""
    table = in_turns([alone, *others], printed, rounds)
    return [statistics.median(100 * (row[column] / row[0] - 1) for row in table)
            for column in range(1, len(others) + 1)]


def sliced_seconds(commands: Sequence[Command]) -> list[float]:
    """How long the programs run when they take turns of 50 ms, which meet the same noise far more
    nearly than whole runs do. Each command must start its program through `held`."""
    processes = [subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                                  stderr=subprocess.DEVNULL) for command in commands]
    running = {}
    for place, process in enumerate(processes):
        assert process.stdout
        pid = int(process.stdout.readline())
        running[place] = os.pidfd_open(pid)
        while Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "T":
            time.sleep(0.001)
    totals = [0.0] * len(commands)
    while running:
        for place, program in list(running.items()):
            start = time.monotonic()
            with contextlib.suppress(ProcessLookupError):  # it may end at any moment
                signal.pidfd_send_signal(program, signal.SIGCONT)
                select.select([program], [], [], 0.05)
                signal.pidfd_send_signal(program, signal.SIGSTOP)
            totals[place] += time.monotonic() - start
            if select.select([program], [], [], 0)[0]:
                os.close(running.pop(place))
                if processes[place].wait():
                    raise SystemExit(f"{' '.join(commands[place])} failed")
    return totals


def held(command: Command) -> Command:
    """Prints its process id, and stops before it runs `command`."""
    return ["sh", "-c", 'echo $$; kill -STOP $$; exec "$@" >/dev/null', "sh", *command]


def seconds(outcome: Outcome) -> float:
    return outcome.seconds


def printed(outcome: Outcome) -> float:
    return float(outcome.output)


def rows(path: str, *view: str) -> Any:
    return json.loads(run(["ptu", "report", *view, "-i", path, "--format", "json"]).output)["rows"]


def summary(path: str) -> dict[str, Any]:
    return {row["name"]: row["value"] for row in rows(path)}


def megabytes(path: str) -> float:
    return os.path.getsize(path) / 1e6


def show(what: str, result: str, target: str = "", met: bool = True) -> None:
    verdict = f"  [{target}: {'met' if met else 'MISSED'}]" if target else ""
    print(f"  {what:<44}{result}{verdict}", flush=True)
