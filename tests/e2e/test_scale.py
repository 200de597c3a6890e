"""`ptu scale`."""
import json
import os

from harness import build, need_cpus, run

SOURCE = "findings/flaws.c"


def test_scale_shows_what_grows():
    need_cpus(2)
    done = run("ptu", "scale", "--threads", "2,1", "--format", "json", "--", "sh", "-c",
               f"echo {{threads}} $OMP_NUM_THREADS; exec env OMP_THREAD_LIMIT={{threads}} "
               f"{build(SOURCE, '-fopenmp')} lock_contention")
    assert "1 1\n" in done.stderr and "2 2\n" in done.stderr
    table = json.loads(done.stdout)["rows"]
    runs = [row for row in table if row["kind"] == "run"]
    assert [row["threads"] for row in runs] == [1, 2] and runs[0]["speedup"] == 1
    assert abs(runs[1]["efficiency_percent"] - 50 * runs[1]["speedup"]) < 0.1
    assert any(row["kind"] == "wait" and row["reason"] == "mutex" for row in table), table
    assert sorted(os.listdir()) == ["sh.scale1.t1.ptu", "sh.scale1.t2.ptu"]


def test_scale_stops_at_a_failed_run():
    assert "status 3" in run("ptu", "scale", "--", "sh", "-c", "exit 3", status=1).stderr
    run("ptu", "scale", "--threads", "1,x", "--", "true", status=2)


def test_scale_keeps_to_the_cpus_that_it_may_use():
    run("taskset", "-c", min(os.sched_getaffinity(0)), "ptu", "scale", "--", "true")
    assert os.listdir() == ["true.scale1.t1.ptu"]
