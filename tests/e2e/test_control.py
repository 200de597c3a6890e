"""Attaching, time limits, pausing and saved set-ups."""
import contextlib
import os
import signal
from pathlib import Path

from harness import build, collect, folded, need_perf_event, run, sample, start, summary, until


def functions():
    return {name for stack in folded() for name in stack}


@contextlib.contextmanager
def server():
    """A busy process that must end well when it is told to."""
    need_perf_event()
    with start(build("collect/processes.c"), "serve", stdin=-1) as process:
        try:
            process.stdout.readline()
            yield process
        finally:
            output = process.communicate("\n")[0]
        assert (output, process.returncode) == ("done\n", 0)


def wait_for_file():
    until(lambda: any(path.stat().st_size for path in Path().glob("*.ptu")))


def test_attach_takes_present_and_future_threads():
    with server() as process:
        run("ptu", "collect", "-p", process.pid, "-d", "0.8")
    assert {"early_thread", "late_thread", "start_thread"} <= functions()
    facts = summary()
    assert os.listdir() == ["processes.1.ptu"] and facts["sampled_seconds"] < facts["wall_seconds"]


def test_attach_to_a_thread_names_its_process():
    with server() as process:
        thread = os.listdir(f"/proc/{process.pid}/task")[1]  # oldest first; later ones soon end
        assert f"its process, {process.pid}" in run("ptu", "collect", "-p", thread, status=1).stderr


def test_an_attached_process_survives_its_collector():
    for number, status in ((signal.SIGINT, 0), (signal.SIGKILL, -signal.SIGKILL)):
        with server() as process, start("ptu", "collect", "-o", "x.ptu", "-p", process.pid) as ptu:
            wait_for_file()
            ptu.send_signal(number)
            assert ptu.wait() == status
        assert summary()["wall_seconds"] > 0
        os.remove("x.ptu")


def test_an_attach_ends_with_its_process():
    with server() as process:
        ptu = start("ptu", "collect", "-p", process.pid)
        wait_for_file()
    assert "wrote" in ptu.communicate(timeout=30)[1]


def test_attach_to_nothing_is_an_error():
    assert "no process" in run("ptu", "collect", "-p", "4194304", status=1).stderr


def test_a_time_limit_ends_the_recording_but_not_the_program():
    done = collect("sh", "-c", "sleep 1.5; exit 5", options=["-d", "0.2"], status=5)
    assert "runs on" in done.stderr and 0.2 <= summary()["wall_seconds"] < 1.4


def test_delay_skips_the_start():
    chain, forks = sample("call_chain"), build("collect/processes.c")
    collect("sh", "-c", f"timeout 0.3 {chain} 0.1; sleep 1; {forks} fork", options=["--delay", "1"])
    assert "in_child" in functions() and "f1" not in functions()


def test_a_script_marks_its_own_phase():
    chain, forks = sample("call_chain"), build("collect/processes.c")
    collect("sh", "-c", f"{chain} 0.2; ptu resume; {forks} fork; ptu pause; sleep 0.2; {chain} 0.2",
            options=["--paused"])
    assert "in_child" in functions() and "f3" not in functions()
    assert summary()["cpu_seconds"] < 0.95
    assert "not running under" in run("ptu", "pause", status=1).stderr


SETUP = """\
# Both kinds of comment
; are allowed.
[project greet]
command = sh -c 'echo "$GREETING from ${PWD##*/}"'
folder = place
environment = GREETING='good day' OTHER=1
analysis = slow

[project never]
command = touch ran

[analysis slow]
rate = 100
"""


def test_a_project_runs_only_when_named():
    os.mkdir("place")
    windows = "\ufeff" + SETUP.replace("\n", " \r\n").replace("[project g", "[Project G")
    for text in (SETUP, windows.replace("command", "Command")):
        Path("ptu.ini").write_bytes(text.encode())
        assert run("ptu", "collect", "--project", "greet").stdout == "good day from place\n"
    run("ptu", "collect", status=2)
    assert sorted(os.listdir()) == ["place", "ptu.ini", "sh.1.ptu", "sh.2.ptu"]


def test_a_bad_set_up_names_its_cause():
    for old, new, cause in (("folder", "flder", "no key `flder`"), ("100", "often", "`often`"),
                            ("greet]", "great]", "it has great, never"), ("OTHER=1", "X", "NAME="),
                            ("day'", "day", "environment"),
                            ("= place", "= gone", "no such folder")):
        Path("ptu.ini").write_text(SETUP.replace(old, new))
        done = run("ptu", "collect", "--project", "greet", status=None)
        assert done.returncode and cause in done.stderr, done.stderr
