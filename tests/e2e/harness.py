"""What end-to-end tests share. A test is a function `test_*` in a file `test_*.py`.

Each runs in an empty folder of its own. Commands run as an ordinary user, from a copy of the build
and of the programs' sources that this user can read.
"""
import atexit
import contextlib
import functools
import hashlib
import json
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
STAGE = Path(tempfile.mkdtemp(prefix="ptu-test-"))
BIN = STAGE / "bin"
PROGRAMS = STAGE / "tests/programs"
SAMPLES = STAGE / "samples"
AS_USER = (["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
           if os.geteuid() == 0 else [])
SANITIZER_ENVIRONMENT = {"G_SLICE": "always-malloc", "UBSAN_OPTIONS": "print_stacktrace=1",
                         "ASAN_OPTIONS": "exitcode=99"}
ENVIRONMENT = {"PATH": f"{BIN}:/usr/local/bin:/usr/bin:/bin", "HOME": str(STAGE),
               "LANG": "C.UTF-8", **SANITIZER_ENVIRONMENT}
sanitized = False
atexit.register(shutil.rmtree, STAGE, ignore_errors=True)


class Skip(Exception):
    """Raised with the reason why this machine cannot run a test."""


def plain_only(test):
    """Marks a test that a sanitized ptu is too slow for, or that it would only repeat."""
    test.plain_only = True
    return test


def stage(folder, is_sanitized):
    global sanitized
    sanitized = is_sanitized
    STAGE.chmod(0o755)
    BIN.mkdir(exist_ok=True)
    for program in [*folder.glob("ptu*"), *folder.glob("libptu-*.so")]:
        shutil.copy(program, BIN)
    for sources in (PROGRAMS, SAMPLES):
        if not sources.exists():
            shutil.copytree(ROOT / sources.relative_to(STAGE), sources)


@contextlib.contextmanager
def scratch_folder():
    with tempfile.TemporaryDirectory(dir=STAGE) as folder:
        os.chmod(folder, 0o777)
        os.chdir(folder)
        try:
            yield
        finally:
            os.chdir(STAGE)


def need(*commands):
    for command in commands:
        if not shutil.which(command, path=ENVIRONMENT["PATH"]):
            raise Skip(f"{command} is not installed")


def need_cpus(count):
    if len(os.sched_getaffinity(0)) < count:
        raise Skip(f"needs {count} CPUs")


def need_perf_event():
    if not has_perf_event():
        raise Skip("perf_event is refused here")


@functools.cache
def has_perf_event():
    return run(build("has_perf_event.c"), status=None).returncode == 0


@functools.cache
def build(source, *flags, compiler=None):
    """Compiles a file of tests/programs, or a file or folder of C files given by its full path,
    with `-O2 -g -pthread` and then `flags`. Gives the output's path; each is built once."""
    source = PROGRAMS / source
    compiler = compiler or {".cpp": "g++", ".f90": "gfortran"}.get(source.suffix, "gcc")
    need(compiler)
    folder = STAGE / "built" / hashlib.sha1(repr((source, flags, compiler)).encode()).hexdigest()
    folder.mkdir(parents=True, exist_ok=True)
    inputs = sorted(source.glob("*.c")) if source.is_dir() else [source]
    subprocess.run([compiler, "-O2", "-g", "-pthread", "-D_GNU_SOURCE", f"-I{STAGE}", *inputs,
                    *flags, "-lm", "-o", source.stem],
                   cwd=folder, env=ENVIRONMENT, check=True)
    return folder / source.stem


def sample(name, *flags, compiler=None):
    """Builds one of the shipped samples, with OpenMP."""
    source = SAMPLES / name if (SAMPLES / name).is_dir() else SAMPLES / f"{name}.c"
    return build(source, "-fopenmp", *flags, compiler=compiler)


def start(*command, env=None, **options):
    """Starts a command as the ordinary user, and gives its Popen."""
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE,
               "encoding": "utf-8", "errors": "surrogateescape", **options}
    return subprocess.Popen([*AS_USER, *map(str, command)], env={**ENVIRONMENT, **(env or {})},
                            **options)


def run(*command, status=0, input=None, timeout=180, **options):
    """Runs a command as the ordinary user; it must end with `status`, unless that is None."""
    if input is not None:
        options["stdin"] = subprocess.PIPE
    with start(*command, **options) as process:
        try:
            output, errors = process.communicate(input, timeout)
        except subprocess.TimeoutExpired:
            process.kill()
            raise
    assert status in (None, process.returncode), \
        f"{command} ended with {process.returncode}:\n{output}\n{errors}"
    return subprocess.CompletedProcess(command, process.returncode, output, errors)


def collect(*command, options=(), output="run.ptu", **more):
    """Profiles a command into `output`, which later reports open as the newest experiment."""
    return run("ptu", "collect", "-o", output, *options, "--", *command, **more)


def denied(*command, peeking=True):
    """The command with perf_event refused and, unless `peeking`, other processes' memory too."""
    return [build("deny_perf_event.c"), *([] if peeking else ["--no-peeking"]), *command]


def timer_command(*command, options=(), peeking=True, ptu="ptu"):
    return denied(ptu, "collect", "-o", "run.ptu", *options, "--", *command, peeking=peeking)


def collect_with_timers(*command, options=(), peeking=True, ptu="ptu", **more):
    return run(*timer_command(*command, options=options, peeking=peeking, ptu=ptu), **more)


def until(holds, describe=lambda: "timed out", seconds=60):
    deadline = time.monotonic() + seconds
    while not holds():
        assert time.monotonic() < deadline, describe()
        time.sleep(0.02)


def on_a_quiet_machine(record, share=0, seconds=0):
    """Who waits for whom is known only if the threads had their CPUs. So `record` is called again
    while they were preempted for `seconds` plus this share of the time that they ran."""
    for _ in range(4):
        record()
        threads = rows("threads")
        ran = sum(row["work_seconds"] + row["spin_seconds"] for row in threads)
        if sum(row["preempted_seconds"] or 0 for row in threads) < seconds + share * ran:
            return
    raise Skip("other programs kept the CPUs busy")


def report(*arguments):
    """A report's whole JSON document."""
    return json.loads(run("ptu", "report", *arguments, "--format", "json").stdout)


def rows(*arguments):
    return report(*arguments)["rows"]


def summary(*arguments):
    return {row["name"]: row["value"] for row in rows("summary", *arguments)}


def total_seconds():
    return {row["function"]: row["total_seconds"] for row in rows("hotspots")}


def folded(*arguments):
    """The samples of each stack, by its tuple of function names from the root on."""
    lines = run("ptu", "export", "folded", *arguments).stdout.splitlines()
    return {tuple(stack.split(";")): int(count)
            for stack, count in (line.rsplit(" ", 1) for line in lines)}


def line_of(source, text):
    """The number of the first line that holds `text`, in a file named as for build()."""
    lines = (PROGRAMS / source).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)
