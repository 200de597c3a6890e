"""The shipped samples compute the right answers, and refuse bad arguments."""
import resource
import shutil
from pathlib import Path

from harness import SAMPLES, build, plain_only, run, sample


def threads(count):
    """Threads that spin at a barrier would hold up the others where there are too few cores."""
    return {"OMP_NUM_THREADS": str(count), "OMP_WAIT_POLICY": "passive"}


def check_sp(compiler):
    for variant in ("initial", "tuned"):
        for count in (1, 2, 4):
            output = run(sample("sp", compiler=compiler), "S", variant, env=threads(count)).stdout
            assert output.startswith(f"sp S {variant}  threads = {count} "), output
            assert output.endswith(" s  verified\n"), output


def with_mistake(source, right, wrong):
    """Copies the samples into the test's folder, and alters one of them."""
    copy = Path(shutil.copytree(SAMPLES, "samples")).resolve() / source
    assert right in copy.read_text()
    copy.write_text(copy.read_text().replace(right, wrong))
    return copy


@plain_only
def test_sp_verifies_with_gcc():
    check_sp("gcc")


@plain_only
def test_sp_verifies_with_clang():
    check_sp("clang")


@plain_only
def test_sp_fails_on_a_wrong_answer():
    header = with_mistake("sp/sp.h", "KAPPA 1.96", "KAPPA 1.97")
    result = run(build(header.parent, "-fopenmp"), "S", "tuned", env=threads(1), status=1)
    assert "NOT VERIFIED" in result.stdout and "should be" in result.stderr, result


@plain_only
def test_matmul_variants_agree():
    for order in (1, 128, 301):  # under a tile, exactly one, and ragged ones
        output = run(sample("matmul"), "all", order, env=threads(3)).stdout
        verdicts = [(words[1], words[-1]) for words in map(str.split, output.splitlines())]
        assert verdicts == [(name, "correct") for name in ("serial", "ijk", "ikj", "blocked")]


@plain_only
def test_matmul_checks_a_variant_that_runs_alone():
    source = with_mistake("matmul.c", "k < k_end;", "k < k_end - 1;")
    assert "WRONG" in run(build(source, "-fopenmp"), "blocked", 50, status=1).stdout


@plain_only
def test_false_sharing_variants_count_alike():
    for variant in ("slow", "fixed"):
        assert " 1000000 hits  1000000 misses " in run(sample("false_sharing"), variant, 1).stdout


@plain_only
def test_call_chain_runs_for_its_cpu_time():
    def children_seconds():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    program = sample("call_chain")
    before = children_seconds()
    run(program, 0.3)
    assert 0.29 < children_seconds() - before < 1


@plain_only
def test_bad_arguments_give_usage():
    mistakes = {
        "call_chain": ["0", "-1", "nan", "inf", "1s", "1 2", "--help"],
        "matmul": ["", "kji", "ijk 0", "ijk 9x", "ijk 99999999999", "ijk 9 9"],
        "false_sharing": ["", "fast", "slow 0", "slow x", "slow 1 1"],
        "sp": ["", "S", "C tuned", "SS tuned", "S fast", "S tuned 1"],
    }
    for name, command_lines in mistakes.items():
        for arguments in command_lines:
            result = run(sample(name), *arguments.split(), status=2)
            assert result.stderr.startswith(f"usage: {name} ") and not result.stdout, result
