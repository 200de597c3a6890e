"""Runs fuzzers one after another, each on a corpus under the build folder that grows from run to
run. Each run adds fixed seeds, and fresh recordings of small programs."""
import argparse
import importlib
import sys
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
harness = importlib.import_module("harness")
fuzzing = importlib.import_module("fuzzing")


def recorded_experiments():
    build, sample = harness.build, harness.sample
    for options, command in [
        ("-F 300", [sample("false_sharing"), "slow", 20]),
        ("-F 1000 -a memory", [sample("matmul"), "ijk", 300]),
        ("-F 300 -a memory", [build("agent/containers.cpp")]),
        ("-F 300 -a calls", [sample("matmul"), "blocked", 300]),
        ("-F 100", [sample("sp"), "S", "initial"]),
        ("-F 100", [sample("matmul", compiler="clang"), "ikj", 900]),
        ("-F 50", [build("threads/known_waits.c")]),
        ("-F 50", [build("threads/uneven.f90", "-fopenmp")]),
        ("-F 50", [build("names/variables.cpp")]),
        ("-F 50", [fuzzing.loop_kernels("-O3")]),
    ]:
        harness.collect(*command, options=options.split(), status=None)
        yield Path("run.ptu").read_bytes()


def recorded_perf_data():
    harness.need("perf")
    for options in ["", "-g -s --switch-events", "--call-graph dwarf,256 -d", "-z -g",
                    "-e page-faults:u --sample-cpu -k monotonic"]:
        harness.run(*"perf record -N --no-bpf-event --user-callchains -o perf.data".split(),
                    "-e", "task-clock:u", "-F", 100, *options.split(),
                    harness.sample("false_sharing"), "slow", 5)
        yield Path("perf.data").read_bytes()


def sow(corpus, target):
    fuzzing.write_seeds(corpus, fuzzing.fixed_seeds(target))
    recorded = {"experiment": recorded_experiments, "perf_data": recorded_perf_data}
    try:
        with harness.scratch_folder():
            fuzzing.write_seeds(corpus, recorded.get(target, list)(), "recorded")
    except harness.Skip as reason:
        print(f"{target} goes without some seeds: {reason}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("--seconds", type=int, required=True)
    parser.add_argument("targets", nargs="+")
    options = parser.parse_args()
    fuzzers = options.build.resolve() / "fuzz"
    if not (fuzzers / f"fuzz_{options.targets[0]}").exists():
        return "The fuzzers need clang and its libFuzzer runtime: run `make deps fuzz`."
    harness.stage(fuzzers.parent, False)
    failed = False
    for target in options.targets:
        corpus, log = fuzzers / "corpus" / target, fuzzers / f"{target}.log"
        sow(corpus, target)
        with log.open("w") as output:
            done = fuzzing.fuzz(fuzzers, target, corpus, f"-max_total_time={options.seconds}",
                                "-entropic_scale_per_exec_time=1", cwd=fuzzers, stderr=output)
        last_line = log.read_text(errors="replace").splitlines()[-1]
        print(f"{target}:", f"FAILED, see {log}" if done.returncode else last_line, flush=True)
        failed |= done.returncode != 0
    return int(failed)


sys.exit(main())
