"""`ptu report` and `ptu diff` on real runs."""
import csv
import io
import json
import os
import pty
import re
import shutil
import subprocess

from harness import build, collect, folded, report, rows, run, sample, start, summary, until


def by_function(*arguments):
    return {row["function"]: row for row in rows(*arguments)}


def test_every_view_adds_up_to_the_same_samples():
    collect(sample("call_chain"), 0.5)
    relations = {(row["relation"], row["function"]) for row in rows("callers", "f3")}
    assert relations >= {("caller", "f1"), ("self", "f3"), ("callee", "foo")}
    assert ("caller", "main") not in relations

    samples = summary()["samples"]
    assert sum(folded().values()) == samples
    for key in ("function", "module", "line", "address", "thread", "process", "cpu"):
        assert sum(row["self_samples"] for row in rows("hotspots", "--by", key)) == samples
    assert sum(row["total_samples"] for row in rows("tree") if row["depth"] == 0) == samples
    assert sum(row["self_samples"] for row in rows("bottom-up") if row["depth"] == 0) == samples
    in_f3 = sum(folded("--function", "f3").values())
    assert in_f3 == by_function("hotspots")["f3"]["total_samples"]


def test_formats_agree():
    collect(build("report/phases.c"), 0.05)
    for view in (["summary"], ["hotspots", "--by", "line"], ["tree"], ["callers", "main"]):
        document = report(*view)
        table = list(csv.reader(io.StringIO(run("ptu", "report", *view, "--format", "csv").stdout)))
        assert document["view"] == view[0] and table[0] == document["columns"]
        assert len(table) == 1 + len(document["rows"])
        assert all(list(row) == document["columns"] for row in document["rows"])
    assert len(rows("hotspots", "--top", "2")) == 2
    assert re.search(r"\(\d+ more rows; ", run("ptu", "report", "hotspots", "--top", "2").stdout)
    assert "steady" in run("ptu", "report").stdout


def on_terminal(*command, env=None):
    master, slave = pty.openpty()
    with start(*command, stdout=slave, env={"TERM": "xterm", **(env or {})}):
        os.close(slave)
        output = b""
        try:
            while chunk := os.read(master, 65536):
                output += chunk
        except OSError:  # how a terminal says that its last user has gone
            pass
    os.close(master)
    return output.decode()


def test_colour_and_bars_are_for_terminals():
    collect(build("report/phases.c"), 0.05)
    assert run("ptu", "report", "hotspots").stdout.isascii()
    assert "\033" not in run("ptu", "report").stdout
    coloured = on_terminal("ptu", "report", "hotspots")
    assert "\033[" in coloured and "█" in coloured
    plain = on_terminal("ptu", "report", "tree",
                        env={"NO_COLOR": "1", "COLUMNS": "50", "LANG": "C"})
    assert "\033" not in plain and plain.isascii()
    assert max(map(len, plain.splitlines())) <= 50


def test_awkward_names_stay_text():
    collect(build("report/awkward.c", "-g0"))
    collect(build("report/awkward.c"), output="lines.ptu")
    for name in ("run.ptu", "lines.ptu"):
        for view in (["hotspots"], ["hotspots", "--by", "thread"], ["hotspots", "--by", "line"]):
            for form in ("text", "csv", "json"):
                output = run("ptu", "report", *view, "-i", name, "--format", form).stdout
                assert not re.search("[\033\a\udcff]", output), output
                if form == "csv":
                    cells = [cell for row in csv.reader(io.StringIO(output)) for cell in row]
                    assert not any(cell.startswith("=") for cell in cells), output
    assert "=1+1,'x';y" in by_function("hotspots", "-i", "run.ptu")
    assert any(stack[-1] == "=1+1,'x':y" for stack in folded("-i", "run.ptu"))


def test_mistakes_are_explained():
    assert "ptu collect" in run("ptu", "report", status=1).stderr
    assert "gone.ptu" in run("ptu", "report", "-i", "gone.ptu", status=1).stderr
    assert "'bottom-up'" in run("ptu", "report", "bottomup", status=2).stderr
    assert "'json'" in run("ptu", "report", "--format", "jsno", status=2).stderr
    assert "'pprof'" in run("ptu", "export", "prof", status=2).stderr
    collect(build("report/phases.c"), 0)
    assert "'steady'" in run("ptu", "report", "callers", "stedy", status=2).stderr
    assert "only one" in run("ptu", "diff", status=1).stderr
    run("ptu", "diff", "run.ptu", status=2)
    run("ptu", "export", "folded", "-o", "run.ptu", status=2)
    with open("/dev/full", "w") as full:
        assert "No space" in run("ptu", "report", "run.ptu", stdout=full, status=1).stderr


def test_a_killed_collector_leaves_a_report():
    program = shutil.copy(build("report/phases.c"), ".")
    with start("ptu", "collect", "-o", "run.ptu", "--", program, 1.5,
               stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as collector:
        until(lambda: "varying" in run("ptu", "report", "hotspots", status=None).stdout)
        collector.kill()
        collector.communicate()
    assert by_function("hotspots")["steady"]["self_seconds"] > 0.1


def diff(*arguments):
    document = json.loads(run("ptu", "diff", *arguments, "--format", "json").stdout)
    return {row["function"]: row for row in document["rows"] if row["significant"]}


def test_diff_tells_changes_from_noise():
    renamed = shutil.copy(build("report/phases.c", "-O1"), "phases-v2")
    collect(build("report/phases.c"), 0.3, output="a.ptu")
    collect(build("report/phases.c"), 0.3, output="b.ptu")
    assert not diff()
    run("ptu", "diff", "--fail-above", "5")

    collect(f"./{renamed}", 0.9, output="c.ptu")
    for key in ("function", "line", "loop"):
        changes = diff("--by", key)
        assert "steady" not in changes, changes
        assert 0.45 < changes["varying"]["delta_seconds"] < 0.75, changes
    assert "slower" in run("ptu", "diff", "--fail-above", "50", status=1).stdout
    run("ptu", "diff", "--fail-above", "200")
    assert "faster" in run("ptu", "diff", "c.ptu", "a.ptu", "--fail-above", "0").stdout
