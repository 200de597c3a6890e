"""The preloaded agent: CPU timers where perf_event is refused, and no harm to the program."""
import os
import shutil
import signal
import subprocess
from pathlib import Path

from harness import (BIN, PROGRAMS, Skip, build, collect_with_timers, folded, need_cpus,
                     on_a_quiet_machine, plain_only, report, rows, run, sample, start, summary,
                     timer_command, total_seconds)


def assert_only_ptu_spoke(result):
    assert all(line.startswith("ptu: ") for line in result.stderr.splitlines()), result.stderr


def test_call_chain_has_its_shares_and_whole_stacks():
    collect_with_timers(sample("call_chain"), peeking=False)
    facts = summary()
    assert facts["source"] == "cpu-timer"
    assert facts["truncated_stacks"] <= 0.01 * facts["samples"]
    assert facts["sampled_seconds"] > 0.95 * facts["cpu_seconds"]
    shares = {row["function"]: row["self_percent"] for row in rows("hotspots")}
    for function, share in {"f1": 30, "f2": 20, "f3": 40, "f4": 10}.items():
        assert abs(shares[function] - share) < 3, shares


def test_programs_see_no_difference():
    program = build("agent/unharmed.c")
    for case in run(program).stdout.split():
        result = collect_with_timers(program, case, options=["-a", "memory"])
        assert result.stdout == run(program, case).stdout, case
        assert total_seconds()["burn"] > 0.2, case


def test_stack_of_the_programs_making_is_read_without_process_vm_readv():
    collect_with_timers(build("agent/unharmed.c"), "tiny-stack", peeking=False)
    assert total_seconds()["burn_in_context"] > 0.1


def test_follows_threads_children_and_libraries():
    plugins = [build("agent/plugin.c", "-shared", "-fPIC", f"-DWORK={name}")
               for name in ("first_work", "second_work")]
    collect_with_timers(build("agent/family.c"), *plugins, peeking=False)
    found = total_seconds()
    for name in ("in_thread", "in_fork", "in_spawned", "in_cleared", "first_work", "second_work"):
        assert 0.12 < found[name] < 0.28, (name, found)
    assert "worker" in {row["name"] for row in rows("threads")}
    assert not any("run_posix_thread" in stack for stack in folded())


@plain_only
def test_short_processes_keep_their_names():
    collect_with_timers("sh", "-c", "for i in $(seq 40); do seq 300000 | sort -n >/dev/null; done")
    modules = {row["module"]: row["self_percent"] for row in rows("hotspots", "--by", "module")}
    assert sum(modules.get(name, 0) for name in ("sort", "seq", "libc.so.6")) > 90, modules


def test_time_before_the_delay_is_left_out():
    collect_with_timers("sh", "-c", '"$0" descriptors; sleep 3; "$0" tiny-stack',
                        build("agent/unharmed.c"), options=["--delay", "3"])
    assert "descriptors_and_errno" not in total_seconds()
    assert 0.2 < summary()["cpu_seconds"] < 0.5


def test_false_sharing_is_judged_from_samples():
    need_cpus(2)
    on_a_quiet_machine(lambda: collect_with_timers(sample("false_sharing"), "slow"), share=0.15)
    found = rows("sharing")
    assert found and (found[0]["verdict"], found[0]["evidence"]) == ("false", "sampled"), found


def test_static_program_gets_an_error_and_a_static_child_a_note():
    program = build("agent/unharmed.c", "-static")
    result = collect_with_timers(program, status=1)
    assert "statically linked" in result.stderr and not result.stdout
    result = collect_with_timers("sh", "-c", '"$0"; exit 7', program, status=7)
    assert result.stdout == run(program).stdout
    assert any(f"{program} " in note for note in report("summary")["notes"])


def test_32_bit_child_runs_in_silence():
    program = "./exit32"
    try:
        run("gcc", "-m32", "-nostdlib", "-pie", "-fPIE", PROGRAMS / "agent/exit32.c", "-o", program)
        run(program)
    except AssertionError:
        raise Skip("32-bit programs do not run here")
    assert_only_ptu_spoke(collect_with_timers("sh", "-c", '"$0" && env "$0"', program))


def test_child_has_the_environment_that_it_was_given():
    plugin = build("agent/plugin.c", "-shared", "-fPIC")
    result = collect_with_timers("env", "-i", "A=1", f"LD_PRELOAD={plugin}", "/usr/bin/env")
    assert result.stdout.split() == ["A=1", f"LD_PRELOAD={plugin}"]
    result = collect_with_timers("cat", "/proc/self/maps",
                                 env={"LD_PRELOAD": str(plugin),
                                      "ASAN_OPTIONS": "verify_asan_link_order=0"})
    assert str(plugin) in result.stdout


def test_sanitized_program_runs():
    program = build("agent/unharmed.c", "-fsanitize=address")
    result = collect_with_timers("env", "ASAN_OPTIONS=detect_leaks=0", program, "blocked-signals",
                                 options=["-a", "memory"])
    assert_only_ptu_spoke(result)
    assert total_seconds()["burn"] > 0.2


def test_installed_under_a_path_with_spaces():
    prefix = Path("my tools").resolve()
    for name, folder in (("ptu", "bin"), ("libptu-agent.so", "lib/ptu")):
        (prefix / folder).mkdir(parents=True)
        shutil.copy(BIN / name, prefix / folder)
    result = collect_with_timers("sh", "-c", 'echo "$LD_PRELOAD"; "$0" descriptors',
                                 build("agent/unharmed.c"), ptu=prefix / "bin/ptu")
    os.unlink(result.stdout.splitlines()[0])
    assert_only_ptu_spoke(result)
    assert total_seconds()["burn"] > 0.2


def test_program_outlives_a_killed_collector():
    script = 'echo started; read go; "$0" reuse-in-storm && echo done'
    command = timer_command("sh", "-c", script, build("agent/blocks.c"), options=["-a", "memory"])
    with start(*command, stdin=subprocess.PIPE) as collector:
        assert collector.stdout.readline() == "started\n"
        collector.kill()
        assert collector.communicate("go\n", 60) == ("done\n", "")


def test_program_does_not_wait_for_a_stopped_collector():
    script = 'echo started; read go; "$0" reuse-in-storm && echo done'
    command = timer_command("sh", "-c", script, build("agent/blocks.c"), options=["-a", "memory"])
    with start(*command, stdin=subprocess.PIPE) as collector:
        assert collector.stdout.readline() == "started\n"
        collector.send_signal(signal.SIGSTOP)
        try:
            print("go", file=collector.stdin, flush=True)
            assert collector.stdout.readline() == "done\n"
        finally:
            collector.send_signal(signal.SIGCONT)
    assert total_seconds()["reuse"] > 0.9
