"""How fast reports come, and how they grow with the experiment."""
import math

from measure import (PERF_REPORT, Command, Outcome, medians, perf_record, rows, run, seconds, show,
                     summary)
from recordings import COMPILE, SOLVER, compile_recording, enlarged, solver_recording

MILLION = 1_000_000
REPORTS = ["summary", "hotspots", "hotspots --by line", "hotspots --by block",
           "hotspots --by thread", "hotspots --format json", "tree", "tree --loops", "bottom-up",
           "callers HOT", "hotspots --function HOT --time 1:", "loops", "annotate HOT",
           "annotate HOT --asm", "memory", "memory --by field", "memory --by cacheline",
           "sharing --expand", "threads", "waits", "regions", "timeline", "findings"]
EXPORTS = ["folded", "pprof", "trace", "html"]


def load() -> None:
    """`ptu report` on a million samples, beside `perf report --no-inline` on one run"""
    for name, command, real in (("SP", SOLVER, solver_recording()),
                                ("clang++", COMPILE, compile_recording())):
        run(perf_record(command, ["--call-graph", "dwarf"]))
        perf_samples = run(["perf", "script", "-F", "tid", "-G"]).output.count("\n")
        large = enlarged(real, MILLION)
        report = ["ptu", "report", "-i", large]
        perf, ptu = medians([PERF_REPORT, report], seconds, 3)
        ratio = perf / perf_samples / (ptu / summary(large)["samples"])
        show(f"{name}: time", f"{ptu:.2f} s: {ratio:.0f}x faster a sample", "at least 30x",
             ratio >= 30)
        peak = run(report).peak_megabytes
        show(f"{name}: memory", f"{peak:.0f} MB", "under 200 MB", peak < 200)


def commands(path: str, hot: str) -> dict[str, Command]:
    found: dict[str, Command] = {
        view: ["ptu", "report", *(hot if word == "HOT" else word for word in view.split()),
               "-i", path] for view in REPORTS}
    found |= {f"export {kind}": ["ptu", "export", kind, "-i", path, "-o", "/dev/null"]
              for kind in EXPORTS}
    return found | {"diff": ["ptu", "diff", path, path]}


def best_run(command: Command) -> Outcome:
    """A short run is repeated: the first may wait for memory that the host has taken back."""
    outcomes = [run(command, keep_output=False)]
    if outcomes[0].seconds < 10:
        outcomes.append(run(command, keep_output=False))
    return min(outcomes, key=seconds)


def views() -> None:
    """Every view and export on one and ten million samples: seconds, and the growth"""
    # What n log n allows, and half as much again for data that outgrows the caches.
    most = 1.5 * 10 * math.log(10 * MILLION) / math.log(MILLION)
    for name, real in (("SP", solver_recording()), ("clang++", compile_recording())):
        hot = rows(real, "hotspots", "--top", "1")[0]["function"]
        usual = commands(enlarged(real, MILLION, 2), hot)
        large = commands(enlarged(real, 10 * MILLION, 20), hot)
        for view in usual:
            first, second = (best_run(each[view]) for each in (usual, large))
            growth = second.seconds / first.seconds
            show(f"{name}: {view}", f"{first.seconds:5.2f} s {second.seconds:6.2f} s "
                 f"{second.peak_megabytes:5.0f} MB {growth:4.1f}x", "n log n", growth <= most)


def ranks() -> None:
    """`ptu report` on jobs of 100 and 1,000 ranks, each a run of SP"""
    outcomes = []
    for count in (100, 1000):
        run(["enlarge", solver_recording(), f"job{count}.ptu", str(count)])
        outcomes.append(run(["ptu", "report", "-i", f"job{count}.ptu"]))
    small, large = outcomes
    show("time", f"{small.seconds:.2f} s, {large.seconds:.2f} s", "linear",
         large.seconds <= 15 * small.seconds)
    show("memory", f"{small.peak_megabytes:.0f} MB, {large.peak_megabytes:.0f} MB", "linear",
         large.peak_megabytes <= 11 * small.peak_megabytes)


PARTS = [load, views, ranks]
