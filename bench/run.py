"""Measures ptu beside perf. Usage: run.py BUILD [PART...]"""
import os
import shutil
import sys
import tempfile
from pathlib import Path

import collecting
import reporting
import tui

PARTS = [*collecting.PARTS, *reporting.PARTS, *tui.PARTS]
ROOT = Path(__file__).resolve().parents[1]
NOBODY = 65534


def enter(stage: Path, build: Path) -> None:
    """Copies what the parts need to where an ordinary user can read it, and becomes one."""
    (stage / "bin").mkdir()
    for pattern in ("ptu*", "libptu-*.so", "samples/*", "bench/*"):
        for program in build.glob(pattern):
            shutil.copy(program, stage / "bin")
    shutil.copy(ROOT / "tests/programs/unwind/template_heavy.cpp", stage)
    if os.geteuid() == 0:
        for folder in (stage, stage / "bin"):
            os.chown(folder, NOBODY, NOBODY)
        os.setgroups([])
        os.setgid(NOBODY)
        os.setuid(NOBODY)
    os.chdir(stage)
    os.environ.update(PATH=f"{stage}/bin:/usr/local/bin:/usr/bin:/bin", HOME=str(stage))
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])


def main() -> None:
    build, chosen = Path(sys.argv[1]), sys.argv[2:]
    names = [part.__name__ for part in PARTS]
    if set(chosen) - set(names):
        sys.exit(f"the parts are: {' '.join(names)}")
    with tempfile.TemporaryDirectory(prefix="ptu-bench-") as stage:
        enter(Path(stage), build)
        for part in PARTS:
            if not chosen or part.__name__ in chosen:
                print(f"\n{part.__name__}: {part.__doc__}", flush=True)
                part()


main()
