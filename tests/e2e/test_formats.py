"""An experiment of each format version, which every later ptu must open whole. Never rewrite one.

Each is `ptu collect -a memory -F 500 -- sh -c './false_sharing slow 30; ./matmul ijk 700; sleep
0.1'`, without the machine code of the system's libraries.
"""
import shutil

from harness import ROOT, folded, rows, run, summary


def test_format_1():
    shutil.copy(ROOT / "tests/experiments/format-1.ptu", ".")
    facts = summary()
    assert [facts[name] for name in ("samples", "truncated_stacks", "threads", "cpu_seconds")] \
        == [594, 0, 6, 1.215867169]
    assert sum(count for stack, count in folded().items()
               if "main" in stack and stack[-1] == "count_hits") == 442
    line, = rows("sharing")
    assert (line["verdict"], line["object"], line["evidence"]) == \
        ("false", "tally.hits, tally.misses", "watched")
    loop = rows("loops", "--module", "matmul")[0]
    assert (loop["line"], loop["depth"], loop["stride_bytes"]) == (45, 3, 5632)
    block, = rows("memory", "--variable", "matmul.c:102")
    assert block["samples"] == 64
    assert [row["seconds"] for row in rows("waits") if row["reason"] == "sleep"] == [0.100157935]
    assert {row["kind"] for row in rows("findings")} >= {"false-sharing", "stride", "first-touch"}
    assert "lock add" in run("ptu", "report", "annotate", "count_hits", "--asm").stdout
