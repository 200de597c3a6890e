"""`annotate` shows the source and the machine code of a function, wherever the source is now."""
import os
import re
from pathlib import Path

from harness import PROGRAMS, STAGE, collect, line_of, need_perf_event, report, rows, run

SOURCE = "loops/annotated.c"


def profile_a_copy(line_end="\n"):
    """Builds and profiles src/annotated.c in the test's folder."""
    need_perf_event()
    source = Path("src/annotated.c")
    source.parent.mkdir()
    source.write_bytes((PROGRAMS / SOURCE).read_bytes().replace(b"\n", line_end.encode()))
    run("gcc", "-O2", "-g", f"-I{STAGE}", source, "-o", "annotated")
    collect("./annotated")
    return source


def lines_of(document):
    return {row["line"]: row for row in document["rows"]}


def test_source_lines_and_filters():
    source = profile_a_copy("\r\n")
    lines = lines_of(report("annotate", "work"))
    first = line_of(SOURCE, "void work")
    assert [row["source"] for row in lines.values()] == \
        source.read_text().splitlines()[first - 1:first + 6]
    divides, calls = lines[line_of(SOURCE, "/* divides")], lines[line_of(SOURCE, "/* calls")]
    assert divides["self_percent"] > 35 and calls["self_percent"] < 2 < 15 < calls["total_percent"]
    filtered = lines_of(report("annotate", "work", "--function", "callee"))
    assert filtered[divides["line"]]["total_samples"] == 0
    assert filtered[calls["line"]]["total_percent"] == 100


def test_moved_and_changed_sources():
    source = profile_a_copy()
    line = line_of(SOURCE, "/* divides")
    assert not report("annotate", "work")["notes"]
    os.mkdir("moved")
    os.rename("src", "moved/src")
    missing = report("annotate", "work")
    assert lines_of(missing)[line]["source"] is None and "--source-dir" in missing["notes"][0]

    source.parent.mkdir()
    source.write_text("changed\n" * 30)
    assert "has changed" in report("annotate", "work")["notes"][0]
    found = report("annotate", "work", "--source-dir", "moved")
    assert "divides" in lines_of(found)[line]["source"] and not found["notes"]

    source.unlink()
    os.mkfifo(source)
    assert "not found" in report("annotate", "work")["notes"][0]


def test_machine_code():
    profile_a_copy()
    code = rows("annotate", "work", "--asm")
    function = next(row for row in rows("hotspots", "--by", "block") if row["function"] == "work")
    blocks = rows("annotate", "work", "--collapse")
    hottest = max(blocks, key=lambda row: row["self_samples"])
    assert hottest["self_samples"] == function["self_samples"] == \
        sum(row["self_samples"] for row in code if row["block"] == hottest["block"])
    assert hottest["loop_depth"] == 2 and str(hottest["block"]) in hottest["successors"].split()
    assert any(row["instruction"].endswith("<callee>") and row["total_percent"] > 15
               for row in code)

    listing = run("ptu", "report", "annotate", "work", "--asm").stdout
    number = hottest["block"]
    assert re.search(rf"▸ +B{number} → .*loop at annotated.c", listing), listing
    assert "sink = (~sink - i)" in listing
    by_cost = run("ptu", "report", "annotate", "work", "--asm", "--sort", "self").stdout
    shown = re.findall(r" (0x[0-9a-f]+)  ", by_cost)
    expected = [row["address"] for row in code if row["block"] == number]
    assert shown[:len(expected)] == expected, by_cost
