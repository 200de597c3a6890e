"""`ptu collect`: what it records, and that the program stays its own."""
import ctypes
import os
import select
import shutil
import signal
import subprocess
import time
from pathlib import Path

from harness import (build, collect, denied, folded, has_perf_event, need_perf_event, plain_only,
                     report, rows, run, sample, start, summary, total_seconds)


def processes():
    return build("collect/processes.c")


def test_call_chain_has_its_known_shares():
    collect(sample("call_chain"), "2")
    costs = {row["function"]: row for row in rows("hotspots")}
    room = 2 if summary()["source"] == "perf_event" else 3
    for name, own, total in (("f1", 30, 100), ("f2", 20, 25), ("f3", 40, 45), ("f4", 10, 10)):
        assert abs(costs[name]["self_percent"] - own) <= room, costs[name]
        assert abs(costs[name]["total_percent"] - total) <= room, costs[name]
    assert {row["function"] for row in rows("callers", "foo")
            if row["relation"] == "caller"} == {"f2", "f3"}
    assert summary()["truncated_stacks"] <= 2


def test_streams_and_status_are_the_programs():
    done = collect("sh", "-c", "cat; echo oops >&2; exit 7", input="hello\n", status=7)
    assert done.stdout == "hello\n" and done.stderr.startswith("oops\nptu: wrote run.ptu")
    collect("sh", "-c", "kill -TERM $$", status=128 + signal.SIGTERM)


def test_the_program_inherits_nothing_of_the_collector():
    need_perf_event()
    look = ["sh", "-c", "ls /proc/$$/fd; grep -E 'Sig(Blk|Ign)' /proc/self/status; ulimit -n; env"]
    assert collect(*look).stdout == run(*look).stdout


def decompressed(path):
    """The payloads of all chunks, laid out as `man ptu-experiment` says."""
    zstd, data, contents = ctypes.CDLL("libzstd.so.1"), Path(path).read_bytes(), b""
    room, at = ctypes.create_string_buffer(1 << 24), data.index(b"\x28\xb5\x2f\xfd") - 16
    while at < len(data):
        start = at + 16
        at = start + int.from_bytes(data[at + 4:at + 8], "little")
        size = zstd.ZSTD_decompress(room, len(room), data[start:at], at - start)
        assert size >= 0
        contents += room[:size]
    return contents


def test_the_environment_is_not_recorded():
    collect(processes(), "fork", env={"TOKEN": "hunter2-secret"})
    assert "hunter2" not in str(report("summary"))
    contents = decompressed("run.ptu")
    assert b"processes" in contents and b"hunter2" not in contents


def test_closed_standard_streams_stay_closed_and_lose_nothing():
    run("sh", "-c", "ptu collect -- sh -c '[ ! -e /dev/fd/0 -a ! -e /dev/fd/1 ]' <&- >&-")
    assert summary()["exit_status"] == 0


def test_a_program_that_cannot_start_leaves_files_alone():
    Path("text").write_text("data")
    Path("bad").write_text("#!/no/such/interpreter\n")
    os.chmod("bad", 0o755)
    collect("true")
    before = Path("run.ptu").read_bytes()
    assert "command not found" in collect("no-such-program", status=127).stderr
    assert "write ./bad" in collect("bad", status=127).stderr
    assert "Permission denied" in collect("./text", status=126).stderr
    collect("./bad", status=127)
    run("ptu", "collect", "--", "./bad", status=127)
    assert sorted(os.listdir()) == ["bad", "run.ptu", "text"]
    assert Path("run.ptu").read_bytes() == before


def test_wrong_usage_runs_nothing():
    for options, cause in (("-F fast", "rate"), ("-F 0", "rate"), ("-d soon", "duration"),
                           ("-a hotpots", "hotspots"), ("-p 1", "not both"), ("--nope", "--nope"),
                           ("--function f", "-a calls"), ("-d 0", "above 0"),
                           ("-a memory -a calls", "one analysis"), ("--config no.ini", "no.ini")):
        assert cause in collect("touch", "ran", options=options.split(), status=2).stderr
    assert "No such file" in collect("touch", "ran", output="no/x.ptu", status=1).stderr
    assert not os.listdir()


def test_files_are_numbered_and_never_overwritten():
    for _ in range(2):
        run("ptu", "collect", "true")
    os.remove("true.1.ptu")
    run("ptu", "collect", "--", "true")
    assert sorted(os.listdir()) == ["true.2.ptu", "true.3.ptu"]


def test_a_fork_without_exec_is_followed():
    collect(processes(), "fork")
    seconds = total_seconds()
    assert 0.3 < seconds["in_child"] < 0.6 and 0.15 < seconds["in_parent"] < 0.3
    assert len(rows("hotspots", "--by", "process")) == 2


@plain_only
def test_one_binary_executed_a_thousand_times():
    need_perf_event()
    collect("sh", "-c", f"for i in $(seq 1000); do {processes()} brief; done")
    named = [row for row in rows("hotspots") if row["function"] == "brief"]
    assert len(named) == 1 and named[0]["total_seconds"] > 1, named
    assert sum(row["name"] == "processes" for row in rows("hotspots", "--by", "process")) > 900
    assert os.path.getsize("run.ptu") < 500_000


def test_a_child_that_outlives_its_parent_is_followed():
    collect(processes(), "orphan", status=3)
    assert total_seconds()["in_child"] > 0.3


def test_an_idle_daemon_does_not_hold_the_collector():
    pid = int(collect("sh", "-c", "sleep 100 >/dev/null 2>&1 & echo $!", timeout=50).stdout)
    os.kill(pid, signal.SIGKILL)
    assert any("outlived" in note for note in report("summary")["notes"])


@plain_only
def test_ten_thousand_threads_need_few_descriptors():
    run("sh", "-c", f"ulimit -n 256; ptu collect -- {processes()} threads")
    assert total_seconds()["short_thread"] > 0.15
    assert summary()["threads"] >= 9900 or not has_perf_event()


def test_poll_is_not_interrupted():
    collect(processes(), "poll")


@plain_only
def test_four_collectors_share_little_locked_memory():
    line = f"ulimit -l 64; exec ptu collect -o $0.ptu -- {sample('call_chain')} 0.4"
    for collector in [start("sh", "-c", line, n) for n in range(4)]:
        errors = collector.communicate()[1]
        assert collector.returncode == 0, errors
    for n in range(4):
        stacks = folded("-i", f"{n}.ptu")
        assert sum(count for stack, count in stacks.items() if "main" in stack) > 40, stacks


def test_kernel_time_is_accounted_for():
    need_perf_event()
    collect(processes(), "kernel")
    facts = summary()
    assert facts["cpu_seconds"] > 0.25
    assert facts["sampled_seconds"] <= facts["cpu_seconds"] * 1.05


def test_a_signal_reaches_the_program_once():
    for send in (os.kill, os.killpg):
        with start("ptu", "collect", "--", processes(), "signals", start_new_session=True) as ptu:
            ptu.stdout.readline()
            send(ptu.pid, signal.SIGINT)
            assert ptu.wait() == 1
        assert total_seconds()["in_parent"] > 0.3


def test_other_signals_are_passed_on():
    script = "trap 'exit 7' $0; echo ready; for i in $(seq 500); do sleep 0.02; done"
    for number in (signal.SIGXCPU, signal.SIGWINCH, signal.SIGRTMIN + 1):
        with start("ptu", "collect", "--", "bash", "-c", script, int(number)) as ptu:
            ptu.stdout.readline()
            os.kill(ptu.pid, number)
            assert ptu.wait() == 7


def test_a_pipe_ends_when_the_program_closes_it():
    reader, writer = os.pipe()
    with start("ptu", "collect", "--", "bash", "-c", f"exec {writer}>&-; read line",
               pass_fds=[writer], stdin=subprocess.PIPE) as ptu:
        os.close(writer)
        assert select.select([reader], [], [], 30)[0] and os.read(reader, 1) == b""
    assert ptu.returncode == 1
    os.close(reader)


def test_ctrl_c_ends_the_program_and_keeps_the_experiment():
    script = f"{sample('call_chain')} 0.2 >/dev/null; echo ready; exec sleep 100"
    with start("env", "--default-signal=INT", "ptu", "collect", "--", "sh", "-c", script,
               start_new_session=True) as ptu:
        ptu.stdout.readline()
        os.killpg(ptu.pid, signal.SIGINT)
        assert ptu.wait() == 128 + signal.SIGINT
    assert total_seconds()["f1"] > 0.15


def test_a_killed_collector_leaves_a_readable_file_and_a_whole_program():
    script = f"{sample('call_chain')} 0.3 >/dev/null; echo ready; read line; echo $line"
    with start("ptu", "collect", "--", "sh", "-c", script, stdin=-1) as ptu:
        ptu.stdout.readline()
        time.sleep(1.5)
        ptu.kill()
        assert ptu.communicate("alive\n")[0] == "alive\n"
    assert total_seconds()["f1"] > 0.25
    assert any("unfinished" in note for note in report("summary")["notes"])


def test_a_full_disk_ends_only_the_recording():
    need_perf_event()
    done = run("prlimit", "--fsize=4000", "ptu", "collect", "--", sample("call_chain"), "2")
    assert "cannot write" in done.stderr
    assert total_seconds()["f1"] > 0.1


def test_a_report_outlives_its_binary():
    shutil.copy(sample("call_chain"), "app")
    collect("./app", "0.3")
    views = (["hotspots", "--by", "line"], ["tree"], ["annotate", "f1", "--asm"])
    before = [report(*view) for view in views]
    os.remove("app")
    assert [report(*view) for view in views] == before


def test_a_software_event_gets_its_own_columns():
    need_perf_event()
    collect(processes(), "pages", options=["-e", "page-faults"])
    costs = {row["function"]: row for row in rows("hotspots")}
    column = next(name for name in costs["main"] if name.startswith("self") and "faults" in name)
    assert 10000 < costs["touch_pages"][column] < 30000 and costs["in_parent"][column] < 2000


def test_hardware_events_work_or_fail_before_the_program_starts():
    done = collect("sh", "-c", f"touch ran; {sample('call_chain')} 0.3", options=["-a", "events"],
                   status=None)
    if "yes  hardware events" in run("ptu", "doctor").stdout:
        assert rows("hotspots")[0]["cpi"] > 0
    else:
        assert done.returncode == 1 and "ptu doctor" in done.stderr and not os.listdir()


def test_doctor_names_the_refusal_and_its_remedy():
    output = run(*denied("ptu", "doctor")).stdout
    assert "no   perf_event" in output and "to enable:" in output and "CPU timers" in output
