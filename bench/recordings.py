"""The recordings that several parts use. Each is made once, when it is first asked for."""
import functools

from measure import ptu_collect, run

COMPILE = ["clang++", "-O2", "-c", "template_heavy.cpp", "-o", "/dev/null"]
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
    run(["enlarge", real, path, str(samples), str(roots)])
    return path
