"""The recordings and programs that several parts use. Each is made when it is first asked for."""
import functools
from pathlib import Path

from measure import ptu_collect, run, show

COMPILE = ["clang++", "-std=c++17", "-O2", "-c", "template_heavy.cpp", "-o", "/dev/null"]
SOLVER = ["sp", "W", "initial"]


@functools.cache
def compile_recording() -> str:
    """Many functions and deep stacks."""
    run(ptu_collect(COMPILE, "compile.ptu"))
    return "compile.ptu"


@functools.cache
def solver_recording() -> str:
    """OpenMP regions, waits, loops and data addresses."""
    run(ptu_collect(SOLVER, "solver.ptu"))
    return "solver.ptu"


@functools.cache
def enlarged(real: str, samples: int, roots: int = 1) -> str:
    """Copies of a real recording, with threads of their own, under `roots` different roots."""
    path = f"{samples}-{roots}-{real}"
    show(f"({path})", run(["enlarge", real, path, str(samples), str(roots)]).output)
    return path


@functools.cache
def large_unit() -> str:
    """An object with a megabyte of DWARF and no global name, which runs for a moment at start."""
    fields = "".join(f" long field{number};" for number in range(50))
    lines = [f"struct s{number} {{{fields} }};\n"
             f"__attribute__((used)) static long f{number}(struct s{number} *s) {{\n"
             f"    return s->field{number % 50} * {number};\n}}" for number in range(1500)]
    lines.append("__attribute__((constructor)) static void work(void) {\n"
                 "    for (volatile long turn = 0; turn < 10000000; turn++);\n}")
    Path("unit.c").write_text("\n".join(lines))
    run(["cc", "-O1", "-g", "-c", "unit.c"])
    return "unit.o"


def many_units(count: int) -> str:
    """A program of that many large units."""
    Path("main.c").write_text("int main(void) {}")
    run(["cc", "main.c", *[large_unit()] * count, "-o", f"units{count}"])
    return f"./units{count}"
