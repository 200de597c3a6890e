"""Runs the unit and end-to-end tests against a plain build, a sanitized one, or both."""
import argparse
import collections
import importlib
import os
import re
import subprocess
import sys
import time
import traceback
from pathlib import Path

TESTS = Path(__file__).resolve().parent
sys.dont_write_bytecode = True
sys.path.insert(0, str(TESTS / "e2e"))
harness = importlib.import_module("harness")
totals = collections.Counter()
failures = []


def tell(outcome, name, detail=""):
    totals[outcome] += 1
    print(f"{outcome:8}{name}{detail}", flush=True)
    if outcome == "failed":
        failures.append((name, detail))


def recall_failures():
    """Repeats each failure in brief, for those who see only the end of the output."""
    for name, detail in failures:
        causes = re.findall(r'^.*(?:/test_\w+\.py"|Error|ERROR|error:).*', detail, re.M)
        print(f"failed  {name}", *(line[:300] for line in causes[:4]), sep="\n    ")


def run_unit(program, label):
    done = subprocess.run(["timeout", "600", program], cwd=TESTS.parent, text=True,
                          errors="replace", stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                          env={**os.environ, **harness.SANITIZER_ENVIRONMENT})
    passed = re.findall(r"^\[ +OK \] (\S+)", done.stdout, re.M)
    for name in set(re.findall(r"^\[ +SKIPPED \] (\w+)$", done.stdout, re.M)):
        reason = re.search(rf"\] {name}\n(.*?)\[ +SKIPPED", done.stdout, re.S)
        tell("skipped", f"{label}.{name}", f": {reason[1].strip() if reason else ''}")
    if done.returncode:
        tell("failed", label, "\n" + done.stdout)
    else:
        print(f"passed  {label} ({len(passed)} tests)", flush=True)
    totals["passed"] += len(passed)


def run_end_to_end(test, label):
    start = time.monotonic()
    try:
        with harness.scratch_folder():
            test()
        tell("passed", label, f" ({time.monotonic() - start:.1f} s)")
    except harness.Skip as reason:
        tell("skipped", label, f": {reason}")
    except Exception:
        tell("failed", label, "\n" + traceback.format_exc())


def run_all(build, sanitized, words):
    def chosen(name):
        return not words or any(word in name for word in words)

    suffix = " [sanitized]" if sanitized else ""
    for source in sorted((TESTS / "unit").glob("*.c")):
        if chosen(source.stem):
            run_unit(build / "tests" / source.stem, f"unit/{source.stem}{suffix}")
    harness.stage(build, sanitized)
    for source in sorted((TESTS / "e2e").glob("test_*.py")):
        module = importlib.import_module(source.stem)
        for name, test in vars(module).items():
            label = f"{source.stem}.{name}"
            if name.startswith("test_") and chosen(label):
                if not (sanitized and getattr(test, "plain_only", False)):
                    run_end_to_end(test, f"e2e/{label}{suffix}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path)
    parser.add_argument("--sanitized", type=Path)
    parser.add_argument("words", nargs="*", help="run only tests whose names hold one of these")
    options = parser.parse_args()
    builds = [(folder.resolve(), folder is options.sanitized)
              for folder in (options.build, options.sanitized) if folder]
    for folder, sanitized in builds:
        run_all(folder, sanitized, options.words)
    recall_failures()
    print(f"{totals['passed']} passed, {totals['failed']} failed, {totals['skipped']} skipped")
    return 1 if totals["failed"] or not totals["passed"] else 0


sys.exit(main())
