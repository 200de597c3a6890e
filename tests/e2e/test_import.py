"""`ptu import`, on recordings of other machines and on fresh ones."""
import re
import shutil
from pathlib import Path

from harness import (ROOT, Skip, build, folded, need, need_perf_event, plain_only, report, rows,
                     run, summary)

RECORDINGS = ROOT / "../shared/recordings"
RECORD = "perf record -N --no-bpf-event --user-callchains -e task-clock:u -F 997".split()


def recording(name):
    if not RECORDINGS.is_dir():
        raise Skip("there are no recordings of other machines")
    return shutil.copy(RECORDINGS / f"{name}.data", ".")


def record(*arguments):
    need("perf")
    need_perf_event()
    if run(*RECORD, "-g", "-o", "/dev/null", "true", status=None).returncode:
        raise Skip("perf does not work with this kernel")
    run(*RECORD, "-o", "perf.data", *arguments)


def self_samples():
    return {row["function"]: row["self_samples"] for row in rows("hotspots")}


def test_recordings_of_other_machines():
    for name, counts in {
        "pebs-loads-skylake-weight_struct": [14], "hybrid-raptorlake": [7],
        "callchain-cycles": [1768], "throttle-cycles-instructions": [9036, 5944],
        "pipe-group-cycles-instructions": [11, 10], "ctx-switch": [2], "aux-intel_pt": [15],
        "zstd-cycles": [8], "zstd2-pipe-dwarf": [547],
    }.items():
        message = run("ptu", "import", recording(name), "-o", "run.ptu").stderr
        assert f": {sum(counts)} samples" in message, (name, message)
        assert sum(self_samples().values()) == counts[0], name
        assert all(function.startswith("[") for function in self_samples()), name


def test_latency_of_precise_loads():
    run("ptu", "import", recording("pebs-loads-skylake-weight_struct"))
    assert sum(row["total_latency"] for row in rows("memory", "--by", "cacheline")) == 1725


@plain_only
def test_same_hotspots_as_perf():
    record("--call-graph", "dwarf", build("names/neighbours.c"))
    listing = run("perf", "report", "--stdio", "--no-children", "--no-inline", "-g", "none", "-F",
                  "sample,sym", "-i", "perf.data").stdout
    run("ptu", "import", "perf.data")
    for function in ("first", "second"):
        expected = int(re.search(rf"(\d+) +\[\.\] {function}\b", listing)[1])
        # perf counts inlined code as the function that holds it.
        leaves = ((function,), (function, "thread_seconds"))
        assert sum(count for stack, count in folded().items()
                   if stack[-1:] in leaves or stack[-2:] in leaves) == expected, folded()
    assert any(stack[0] == "_start" and stack[-2:] == ("main", "first") for stack in folded())
    assert 0.25 < summary()["sampled_seconds"] < 0.6


def test_compressed_call_chains_through_a_pipe():
    program = build("names/neighbours.c", "-O0")
    record("-g", "-z", program)
    run("sh", "-c", f"{' '.join(RECORD)} -g -o - {program} | ptu import - -o second.ptu")
    run("ptu", "import", "perf.data", "-o", "first.ptu")
    for experiment in ("first.ptu", "second.ptu"):
        assert any(stack[-2:] == ("main", "second") for stack in folded("-i", experiment))


def test_code_of_another_build_stays_unnamed():
    shutil.copy(build("names/neighbours.c"), "program")
    record("./program")
    shutil.copy(build("names/inlines.c"), "program")
    run("ptu", "import", "perf.data")
    assert max(self_samples(), key=self_samples().get) == "[program]"
    assert any("another build" in note for note in report("summary")["notes"])


def test_refusals_name_the_cause_and_write_nothing():
    Path("text.data").write_text("no recording")
    Path("empty.data").touch()
    for arguments, status, cause in (
        (["text.data"], 1, "not a file of `perf record`"),
        (["empty.data"], 1, "not a file of `perf record`"),
        (["absent.data"], 1, "No such file"),
        (["."], 1, "folder"),
        (["text.data", "-o", "text.data"], 1, "the recording itself"),
        ([], 2, "name one recording"),
    ):
        assert cause in run("ptu", "import", *arguments, status=status).stderr
    assert not list(Path().glob("*.ptu"))
