"""Loops come out at their lines and depths, with their strides, under each compiler."""
import re

from harness import PROGRAMS, build, collect, line_of, need_perf_event, plain_only, rows, run, sample
from harness import SAMPLES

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
