"""Thread states and waits, on programs that measure their own."""
import os
import time

from harness import (build, collect, collect_with_timers, line_of, need, need_perf_event,
                     plain_only, report, rows, run, start, summary)

STATES = ("work_seconds", "spin_seconds", "blocked_seconds", "preempted_seconds")
REASONS = {"on_mutex": "mutex", "on_rwlock": "rwlock", "on_condition": "condition",
           "on_barrier": "barrier", "on_semaphore": "semaphore", "on_pipe": "I/O",
           "on_join": "join", "on_sleep": "sleep", "on_child": "child process"}


def printed(result):
    return {name: float(value) for name, value in map(str.split, result.stdout.splitlines())}


def waits(*options):
    return {(row["function"].split("(")[0], row["reason"]): row for row in rows("waits", *options)}


def preempted_seconds():
    return sum(row["preempted_seconds"] for row in rows("threads"))


def assert_states_add_up(slack_seconds=0.002):
    for row in rows("threads"):
        lifetime = row["lifetime_seconds"]
        error = abs(sum(row[state] for state in STATES) - lifetime)
        assert error <= 0.02 * lifetime + slack_seconds, row


def assert_known_waits(result, slack_seconds=0):
    found = waits("--thread", "1")
    slack_seconds += preempted_seconds()
    for function, seconds in printed(result).items():
        placed = found[function, REASONS[function]]["seconds"]
        assert abs(placed - seconds) <= 0.1 * seconds + slack_seconds, (function, seconds, found)
    assert found["on_mutex", "mutex"]["line"] == line_of("threads/known_waits.c", "the contended")


def test_known_waits_are_placed():
    need_perf_event()
    assert_known_waits(collect(build("threads/known_waits.c")))
    assert_states_add_up()
    assert summary()["blocked_seconds"] > 2

    spans = [span for span in rows("timeline", "--thread", "1") if span["to"] - span["from"] > 0.08]
    assert [span["function"] for span in spans if span["state"] == "blocked"] == list(REASONS)
    assert len(run("ptu", "report", "timeline").stdout.splitlines()) >= 4


@plain_only
def test_waits_in_code_with_frame_pointers():
    need_perf_event()
    assert_known_waits(collect(build("threads/known_waits.c", "-O0")))


def test_known_waits_without_perf_event():
    assert_known_waits(collect_with_timers(build("threads/known_waits.c")), slack_seconds=0.06)
    assert_states_add_up(slack_seconds=0.02)
    document = report("threads")
    assert document["rows"][0]["migrations"] is None and "polling" in str(document["notes"])


def test_waits_through_the_cpp_library():
    collect(build("threads/standard_library.cpp"))
    found = waits()
    for function in ("on_mutex", "on_condition", "on_join", "on_sleep"):
        assert found[function, REASONS[function]]["seconds"] > 0.05, found
        assert found[function, REASONS[function]]["file"].endswith("standard_library.cpp")


@plain_only
def test_short_waits_are_divided_by_their_time():
    need_perf_event()
    truth = printed(collect(build("threads/short_waits.c"), 200, 800, 2))
    found = waits()
    unplaced = sum(row["seconds"] for key, row in found.items() if key[0] == "[not placed]")
    for function, seconds in truth.items():
        error = abs(found[function, "sleep"]["seconds"] - seconds)
        assert error <= 0.15 + unplaced + preempted_seconds(), (truth, found)
    assert_states_add_up()


def test_spinning_is_told_from_work():
    collect(build("threads/spinners.c"))
    found = waits("--thread", "1")
    for key in (("on_spinlock", "spinlock"), ("on_flag", "spin loop")):
        assert found[key]["spin_seconds"] > 0.01, found
    uncontended, = rows("threads", "--function", "uncontended")
    assert uncontended["spin_seconds"] == 0 and uncontended["work_seconds"] > 0.1


@plain_only
def test_a_storm_of_switches_leaves_a_small_file():
    need_perf_event()
    turns = printed(collect(build("threads/ping_pong.c"), 2, 1.5))["turns"]
    assert os.path.getsize("run.ptu") < 100_000
    threads = rows("threads")
    assert sum(row["switches"] for row in threads) > turns / 2
    assert_states_add_up(slack_seconds=0.01)


@plain_only
def test_many_blocked_threads():
    need_perf_event()
    collect(build("threads/sleepers.c"), 500, 1500)
    assert waits()["doze", "sleep"]["seconds"] > 500 * 1.5 / 2
    assert os.path.getsize("run.ptu") < 100_000


def test_threads_that_were_blocked_before_the_attach():
    need_perf_event()
    with start(build("threads/sleepers.c"), 3, 60000) as program:
        try:
            program.stdout.readline()
            time.sleep(0.1)
            run("ptu", "collect", "-o", "run.ptu", "-p", program.pid, "-d", "0.5")
        finally:
            program.kill()
    threads = rows("threads")
    assert len(threads) == 4 and all(row["blocked_seconds"] > 0.4 for row in threads), threads
    # Where the kernel lets a user trace only descendants, the place is unknown, with a note.
    document = report("waits")
    assert document["rows"][0]["function"] == "doze" or "trace" in str(document["notes"]), document


def test_time_before_the_delay_is_left_out():
    need_perf_event()
    collect(build("threads/sleepers.c"), 1, 1000, options=("--delay", "0.6"))
    assert 0.1 < waits()["doze", "sleep"]["seconds"] < summary()["wall_seconds"] - 0.55


def test_time_in_mpi_is_waiting():
    need("mpirun", "mpicc")
    program = build("threads/late_rank.c", compiler="mpicc")
    run("mpirun", "-n", "2", "--oversubscribe", "--mca", "btl", "self,vader",
        "--mca", "oob_tcp_if_include", "lo", "--mca", "mpi_yield_when_idle", "0",
        "ptu", "collect", "-o", "run.ptu", "--", program)
    assert waits("--rank", "1")["exchange", "MPI"]["seconds"] > 0.05
    slow, fast = rows("threads", "--by", "rank")
    assert slow["work_seconds"] > fast["work_seconds"] + 0.25, (slow, fast)
