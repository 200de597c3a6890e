"""Exports, read back by the programs that they are for."""
import collections
import html
import json
import os
import re
from pathlib import Path

from harness import build, collect, need, plain_only, rows, run, sample, summary


def costs(side):
    return {row["function"]: row[f"{side}_samples"] for row in rows("hotspots")}


def test_pprof_has_the_costs_of_the_report():
    need("go")
    collect(sample("call_chain"), 0.4)
    run("ptu", "export", "pprof", "-o", "profile.pb.gz")
    top = run("go", "tool", "pprof", "-top", "-sample_index=samples", "-nodefraction=0",
              "-symbolize=none", "profile.pb.gz", env={"HOME": os.getcwd()}).stdout
    assert f"Total samples = {summary()['samples']} " in top and "File: call_chain" in top
    found = re.findall(r"^ *(\d+) +\S+% +\S+% +(\d+) +\S+%  (.*?)(?: \(.*inline\))?$", top, re.M)
    self, total = costs("self"), costs("total")
    assert {name: (int(flat), int(cum)) for flat, cum, name in found if name.startswith("f")
            and len(name) < 4} == {name: (self[name], total[name]) for name in total
                                   if name.startswith("f") and len(name) < 4}
    assert sum(int(flat) for flat, _, _ in found) == summary()["samples"]


def test_a_trace_nests_and_adds_up():
    collect("sh", "-c", f"{sample('call_chain')} 0.3 & sleep 0.2; wait")
    events = json.loads(run("ptu", "export", "trace").stdout)["traceEvents"]
    tracks = collections.defaultdict(list)
    for event in events:
        if event.get("cat") == "call":
            start = round(event["ts"] * 1000)
            tracks[event["tid"]].append((start, start + round(event["dur"] * 1000), event["name"]))
    root_ns, f3_ns = 0, 0
    for calls in tracks.values():
        ends = []
        for start, end, name in calls:
            while ends and ends[-1] <= start:
                ends.pop()
            assert not ends or end <= ends[-1]
            root_ns += 0 if ends else end - start
            f3_ns += end - start if name == "f3" else 0
            ends.append(end)
    assert abs(root_ns / 1e9 - summary()["sampled_seconds"]) < 1e-4
    assert abs(f3_ns / 1e9 - rows("callers", "f3")[0]["total_seconds"]) < 1e-4
    named = {event["tid"] for event in events if event["name"] == "thread_name"}
    assert named == {event["tid"] for event in events if event["ph"] == "X"}


def in_browser(page):
    """The page's elements once its script has run."""
    need("chromium")
    result = run("chromium", "--headless", "--no-sandbox", "--disable-gpu", "--no-first-run",
                 "--disable-component-update", "--disable-sync",
                 "--enable-logging=stderr", "--host-resolver-rules=MAP * ~NOTFOUND",
                 "--disable-background-networking", "--dump-dom", Path(page).resolve().as_uri(),
                 env={"HOME": os.getcwd()})
    assert not re.search(r"CONSOLE.*page\.html", result.stderr), result.stderr
    return re.sub(r"<script.*?</script>", "", result.stdout, flags=re.S)


DRIVER = """<script>
const all = selector => [...document.querySelectorAll(selector)];
const named = (selector, name) => all(selector).find(node => node.textContent === name);
const seen = { samples: all(".tile").at(-1).textContent, source: all("#source td.source").length };
seen.first = all("#hotspots tbody tr:first-child td").map(node => node.textContent);
named("#hotspots th button", "Total %").click();
seen.sorted = all("#hotspots tbody tr:first-child td").map(node => node.textContent);
seen.before = named(".frame", "f3").style.width;
named(".frame", "f3").click();
seen.after = [named(".frame", "f3").style.width, Boolean(named(".frame", "f2"))];
const search = document.querySelector("#flame-graph input");
search.value = "f4";
search.dispatchEvent(new Event("input"));
seen.found = all(".frame.found").map(node => node.textContent);
all(".tabs button, nav button").forEach(node => node.click());
document.body.replaceChildren(JSON.stringify(seen));
</script>"""


@plain_only
def test_the_page_shows_the_report_and_answers_clicks():
    collect(sample("call_chain"), 0.4)
    page = run("ptu", "export", "html").stdout
    assert not re.search(r"https?:|src=|href=|url\(", page)
    # The page's policy would refuse the driver, as it does any script but its own.
    Path("page.html").write_text(re.sub("<meta http-equiv.*", "", page) + DRIVER)
    seen = json.loads(html.unescape(re.search("<body>(.*)</body>", in_browser("page.html"),
                                              re.S)[1]))
    hottest = rows("hotspots")[0]
    assert seen["samples"] == f"{summary()['samples']:,}samples" and seen["source"] > 2
    assert {hottest["function"], f"{hottest['self_percent']:.1f}%"} <= set(seen["first"])
    assert float(seen["sorted"][3].rstrip("%")) > 90
    assert abs(float(seen["before"].rstrip("%")) - rows("callers", "f3")[0]["total_percent"]) < 0.01
    assert seen["after"] == ["100%", False] and seen["found"] == ["f4"]


def test_awkward_names_stay_text_in_the_page():
    collect("sh", "-c", f"{build('report/awkward.c')}; {build('report/awkward.c', '-g0')} # <!--")
    run("ptu", "export", "html", "-o", "page.html")
    assert Path("page.html").read_text().count("</script>") == 2
    json.loads(run("ptu", "export", "trace").stdout)
    elements = in_browser("page.html")
    assert ">&lt;/script&gt;&lt;script&gt;document.title='run'" in elements
    assert "<title>run" not in elements and 'id="flame-graph"' in elements
