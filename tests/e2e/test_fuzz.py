"""A short run of each fuzzer, with a fixed seed and count. `make fuzz` goes further."""
import os
from pathlib import Path

from fuzzing import fixed_seeds, fuzz, write_seeds
from harness import Skip, plain_only


def assert_survives(target, runs):
    fuzzers = Path(os.environ.get("PTU_FUZZERS", "."))
    if not (fuzzers / f"fuzz_{target}").exists():
        raise Skip("the fuzzers were not built: they need clang and its libFuzzer runtime")
    write_seeds(Path("corpus"), fixed_seeds(target))
    # Comparisons hold addresses, which would make each run a different one.
    done = fuzz(fuzzers, target, "corpus", "-seed=1", f"-runs={runs}", "-use_cmp=0", "-reload=0",
                capture_output=True, text=True, errors="replace", timeout=600)
    assert done.returncode == 0 and f"Done {runs} runs" in done.stderr, done.stderr[-6000:]


@plain_only
def test_experiment_reader_and_every_view():
    assert_survives("experiment", 500)


@plain_only
def test_perf_data_reader():
    assert_survives("perf_data", 2000)


@plain_only
def test_unwinder():
    assert_survives("unwinder", 500)


@plain_only
def test_graph_builder():
    assert_survives("flow_graph", 5000)
