"""How soon ptu-tui answers, measured through a pseudo-terminal."""
import contextlib
import os
import select
import statistics
import subprocess
import time
from typing import Iterator

from measure import run, show
from recordings import compile_recording, enlarged, solver_recording
from reporting import MILLION

TERMINAL = {"TERM": "xterm-256color", "LANG": "C.UTF-8", "COLUMNS": "250", "LINES": "70"}
QUIET_SECONDS, PATIENCE_SECONDS = 0.02, 30
TABS = {"hotspots": "1", "tree": "2", "flame": "3", "loops": "4", "memory": "5", "sharing": "6",
        "threads": "7", "waits": "8", "regions": "9", "timeline": "0"}


def screen_seconds(terminal: int, start: float, last_words: bytes = b"") -> float:
    """From `start` to the last byte of the next screen, which has come when output pauses."""
    output, end = b"", start
    while select.select([terminal], [], [], QUIET_SECONDS if output and last_words in output
                        else PATIENCE_SECONDS)[0]:
        output += os.read(terminal, 1 << 16)
        end = time.monotonic()
    if not output or last_words not in output:
        raise SystemExit("ptu-tui did not draw")
    return end - start


def press(terminal: int, key: str) -> float:
    """The key must change the screen."""
    start = time.monotonic()
    os.write(terminal, key.encode())
    return screen_seconds(terminal, start)


@contextlib.contextmanager
def browsing(path: str) -> Iterator[tuple[int, float]]:
    """Gives the terminal, and the seconds that the first screen took."""
    terminal, inner = os.openpty()
    start = time.monotonic()
    with subprocess.Popen(["ptu-tui", path], stdin=inner, stdout=inner,
                          env={**os.environ, **TERMINAL}) as process:
        os.close(inner)
        try:
            yield terminal, screen_seconds(terminal, start, b"Quit")
        finally:
            process.kill()
    os.close(terminal)


def first_screen_seconds(path: str) -> float:
    with browsing(path) as (_, seconds):
        return seconds


def cursor_seconds(terminal: int, tab: str) -> float:
    """Of 20 steps forth and back, the slowest but one: the machine itself has hiccups."""
    press(terminal, TABS[tab])
    keys = "lh" if tab == "timeline" else "jk"
    return sorted(press(terminal, key) for key in keys * 10)[-2]


def filter_seconds(terminal: int, tab: str) -> float:
    """To keep the hottest module, which keeps most of the samples, and so leaves most to do."""
    press(terminal, TABS[tab])
    times = []
    for _ in range(3):
        press(terminal, "m")
        times.append(press(terminal, "\r"))
        press(terminal, "x")
    return statistics.median(times)


def tui() -> None:
    """ptu-tui at 250x70 on a million samples"""
    for name, real in (("SP", solver_recording()), ("clang++", compile_recording())):
        path = enlarged(real, MILLION, 2)
        rounds = [(run(["ptu", "report", "-i", path]).seconds, first_screen_seconds(path))
                  for _ in range(5)]
        report, first = (statistics.median(column) for column in zip(*rounds))
        show(f"{name}: first screen", f"{first:.2f} s: {first / report:.2f}x ptu report",
             "at most 1.2x", first <= 1.2 * report)
        with browsing(path) as (terminal, _):
            slowest = max(cursor_seconds(terminal, tab)
                          for tab in ("timeline", "flame", "hotspots", "tree"))
            show(f"{name}: moving the cursor", f"{slowest * 1e3:.1f} ms", "under 16 ms",
                 slowest < 0.016)
            for tab in TABS:
                taken = filter_seconds(terminal, tab)
                show(f"{name}: a new filter in {tab}", f"{taken * 1e3:.0f} ms", "under 200 ms",
                     taken < 0.2)


PARTS = [tui]
