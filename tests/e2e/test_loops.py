"""Loops come out at their lines and depths, with their strides, under each compiler."""
import re
from pathlib import Path

from harness import (PROGRAMS, SAMPLES, build, collect, line_of, need_perf_event, plain_only, rows,
                     sample, summary)

MATMUL = SAMPLES / "matmul.c"


def faults_of(loop, depth, stride, hints):
    if loop["depth"] != depth:
        yield f"depth {loop['depth']}"
    if stride:
        allowed = [None if stride == "none" else int(stride.rstrip("?"))]
        if loop["stride_bytes"] not in allowed + [None] * stride.endswith("?"):
            yield f"stride {loop['stride_bytes']}"
    for hint in hints:
        if (hint.lstrip("-") in loop["hints"].split(", ")) == hint.startswith("-"):
            yield f"hints '{loop['hints']}'"


def check_commented_loops(source, compiler, *flags):
    need_perf_event()
    collect(build(f"loops/{source}", "-fopenmp", *flags, compiler=compiler))
    found = [row for row in rows("loops") if (row["file"] or "").endswith(source)]
    faults, commented = [], set()
    for line, text in enumerate((PROGRAMS / "loops" / source).read_text().splitlines(), 1):
        if match := re.search(r"(?:/\*|//|!) depth (\d)(?: stride (\S+))?([a-z -]*)", text):
            commented.add(line)
            loops = [row for row in found if row["line"] == line]
            wrong = (faults_of(loops[0], int(match[1]), match[2], match[3].split())
                     if len(loops) == 1 else [f"{len(loops)} loops"])
            faults += [f"{line}: {fault}: {text.strip()}" for fault in wrong]
    faults += [f"{row['line']}: no such loop in {row['function']}" for row in found
               if row["line"] not in commented and row["function"] not in ("main", "MAIN__")]
    assert not faults, "\n".join([f"{source} by {compiler} {' '.join(flags)}:", *faults])


def test_c_by_gcc():
    check_commented_loops("kernels.c", "gcc", "-O2")


@plain_only
def test_c_by_gcc_at_o3():
    check_commented_loops("kernels.c", "gcc", "-O3")


@plain_only
def test_c_by_clang():
    check_commented_loops("kernels.c", "clang", "-O2")
    check_commented_loops("kernels.c", "clang", "-O3")


@plain_only
def test_cxx_by_gcc():
    check_commented_loops("containers.cpp", "g++", "-O2")


@plain_only
def test_cxx_by_clang():
    check_commented_loops("containers.cpp", "clang++", "-O3")


@plain_only
def test_fortran():
    check_commented_loops("kernels.f90", "gfortran", "-O2")
    check_commented_loops("kernels.f90", "gfortran", "-O3")


def matmul_loops(variant, compiler, level):
    """The loops of the product, from the hottest on. Its rows are 4,032 bytes apart."""
    collect(sample("matmul", level, compiler=compiler), variant, 500, env={"OMP_NUM_THREADS": "1"})
    return [row for row in rows("loops") if row["function"].startswith("multiply")]


def check_matmul(compiler, level):
    need_perf_event()
    for variant, stride in (("ijk", 4032), ("ikj", 8)):
        first = line_of(MATMUL, f"void multiply_{variant}") + 2
        loops = matmul_loops(variant, compiler, level)
        assert {(row["line"] - first, row["depth"]) for row in loops} == \
            {(0, 1), (1, 2), (3 if variant == "ijk" else 4, 3)}, loops
        hot = loops[0]
        assert (hot["depth"], hot["stride_bytes"]) == (3, stride), hot
        assert ("strided" in hot["hints"]) == (variant == "ijk"), hot
        assert variant == "ijk" or hot["vector_bits"] >= 128, hot


def test_matmul_by_gcc():
    check_matmul("gcc", "-O2")
    check_matmul("gcc", "-O3")


@plain_only
def test_matmul_by_clang():
    check_matmul("clang", "-O2")
    check_matmul("clang", "-O3")


@plain_only
def test_every_loop_of_sp_is_at_a_for():
    need_perf_event()
    for compiler, level in (("gcc", "-O2"), ("clang", "-O3")):
        collect(sample("sp", level, compiler=compiler), "W", "tuned")
        loops = [row for row in rows("loops") if row["module"] == "sp"]
        assert len(loops) > 10
        for row in loops:
            text = Path(row["file"]).read_text().splitlines()[row["line"] - 1]
            assert text.split()[0] == "for", (compiler, row, text)


def test_stripped_code_has_loops_by_address():
    need_perf_event()
    collect(sample("matmul", "-s"), "serial", 500)
    hot = rows("loops")[0]
    assert hot["line"] is None and hot["address"].startswith("0x"), hot
    assert hot["depth"] >= 3 and hot["stride_bytes"] == 4032, hot


def test_tree_and_hotspots_show_loops():
    need_perf_event()
    collect(sample("matmul"), "serial", 500)
    line = line_of(MATMUL, "void multiply_serial")
    path = [row["function"] for row in rows("tree", "--loops") if row["total_percent"] > 50]
    assert path[-4:] == ["multiply_serial", *(f"loop at matmul.c:{line + n}" for n in (1, 2, 4))]
    assert not any(name.startswith("loop") for name in path[:path.index("main")]), path
    assert rows("hotspots")[0]["hints"] == "has a hot loop, called from a loop"
    blocks = rows("hotspots", "--by", "block")
    assert blocks[0]["self_percent"] > 50 and blocks[0]["line"] in (line + 4, line + 5), blocks[0]
    assert sum(row["self_samples"] for row in blocks) == summary()["samples"]


def test_a_programs_own_err_returns():
    check_commented_loops("own_err.c", "gcc")
