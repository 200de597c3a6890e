"""Verdicts and names for cachelines whose sharing is known by construction."""
import re

from harness import (Skip, build, collect, collect_with_timers, line_of, need_cpus, need_perf_event,
                     plain_only, report, rows, run, sample)

CASES = "sharing/cases.c"
CLASSES = "sharing/classes.cpp"
ARRAYS = "sharing/arrays.f90"
MEMORY = ["-a", "memory"]
BOUND = {"OMP_PROC_BIND": "true"}


def record(source, case, options=(), collector=collect, compiler=None):
    need_cpus(2)
    program = build(source, "-fopenmp", compiler=compiler)
    collector(program, case, options=options, env=BOUND if source == ARRAYS else None)
    return rows("sharing")


def expect(source, case, verdict, name, enough=lambda line: True, **how):
    """On a busy machine the two threads may never run at once, or not while they are watched. So a
    miss gets further runs, as does a line with little evidence, but a wrong answer gets none."""
    for _ in range(5):
        found = record(source, case, **how)
        if not found:
            continue
        line = found[0]
        assert line["verdict"] == verdict and re.fullmatch(name, line["object"]), (case, found)
        assert line["threads"] == 2
        if enough(line):
            return line
    raise AssertionError((case, found))


def is_watched(line):
    return line["evidence"] == "watched"


def need_watchpoints():
    need_perf_event()
    record(CASES, "fields")
    if any("No watchpoints" in note for note in report("sharing")["notes"]):
        raise Skip("watchpoints do not work here")


def block(source, function, text):
    return re.escape(f"{function} ({source.split('/')[-1]}:{line_of(source, text)})")


def test_fields_are_named_down_to_their_source_lines():
    line = expect(CASES, "fields", "false", "traffic.sent, traffic.received")
    assert line["percent"] > 20 and "alignas(64)" in line["advice"]
    sites = {(row["offset"], row["thread"], row["function"], row["line"])
             for row in rows("sharing", "--expand") if row["depth"] == 3}
    assert sites == {(0, 2, "send_all", line_of(CASES, "traffic.sent++")),
                     (8, 3, "receive_all", line_of(CASES, "traffic.received++"))}
    text = run("ptu", "report", "sharing").stdout
    assert re.search(r"(?i)a{8} b{8}( \.{8}){6}", text) and "A thread 2, B thread 3" in text
    narrowed = rows("hotspots", "--variable", "traffic.sent")
    assert [row["function"] for row in narrowed if row["self_samples"]] == ["send_all"]
    assert rows("memory", "--cacheline", line["address"], "--min-threads", "2")[0]["threads"] == 2
    assert "traffic.sent" in run("ptu", "report").stdout


@plain_only
def test_false_sharing_in_c():
    need_perf_event()
    expect(CASES, "locks", "false", r"shards\[0\]\.lock, .*shards\[1\]\.lock.*")
    expect(CASES, "bytes", "false", r"flags\[61\], flags\[62\]")
    expect(CASES, "glance", "false", r"slots\[0\], slots\[1\]")
    expect(CASES, "on_stack", "false", "stack of thread 1")
    expect(CASES, "shared_mapping", "false", "mapping of memfd:counters.*")


def test_an_event_without_addresses_gives_no_all_clear():
    need_perf_event()
    record(CASES, "fields", options=["-e", "page-faults"])
    text = run("ptu", "report", "sharing", "--event", "page-faults").stdout
    assert "no data addresses" in text and "No cacheline" not in text


def test_true_sharing():
    need_perf_event()
    expect(CASES, "one_mutex", "true", "ledger.mutex.*")
    expect(CASES, "histogram", "true", r"bins\[\d+\].*")


def test_watchpoints_find_the_side_that_samples_miss():
    need_watchpoints()
    expect(CASES, "unseen_neighbour", "false", r"halves\[12\], halves\[13\]", is_watched)
    expect(CASES, "unseen_reader", "true", r"halves\[13\]")
    expect(CASES, "rare_writer", "false", "settings.multiplier, settings.progress")


def test_a_line_that_is_only_written_is_found_from_its_loop():
    need_watchpoints()
    line = expect(CASES, "write_only", "false", r"slots\[0\], slots\[1\]",
                  lambda line: line["percent"] + line["queued_percent"] > 5)
    assert rows("sharing", "--cacheline", line["address"]) == [line]
    expect(CASES, "write_only_visited", "false", r"slots\[0\], slots\[7\]", is_watched)
    for case in ("write_only_apart", "store_not_made"):
        assert record(CASES, case) == [], case


@plain_only
def test_turns_shorter_than_a_sample_are_no_sharing():
    need_watchpoints()
    found = record(CASES, "short_turns")
    assert not [row for row in found if "slots" in row["object"] and row["evidence"] == "watched"]


@plain_only
def test_controls_raise_no_alarm():
    for case in ("private_mapping", "long_turns", "reused", "phases", "cold", "one_cpu"):
        assert record(CASES, case) == [], case
    for compiler in ("gcc", "clang"):
        found = record(CASES, "barriers", compiler=compiler)
        assert [row for row in found if "stack of" not in row["object"]] == [], compiler


@plain_only
def test_blocked_matmul_raises_no_alarm():
    collect(sample("matmul"), "blocked", env={"OMP_NUM_THREADS": "2"})
    assert rows("sharing") == []


def test_heap_blocks():
    need_perf_event()
    expect(CASES, "typed_block", "false", "heap or mmap memory used in count")
    assert any("-a memory" in note for note in report("sharing")["notes"])
    expect(CASES, "typed_block", "false", block(CASES, "typed_block", "Account *accounts")
           + r": accounts\[0\]\.fees, accounts\[1\]\.balance", options=MEMORY)
    line = expect(CASES, "small_blocks", "false", block(CASES, "small_blocks", "calloc"),
                  options=MEMORY)
    assert "aligned_alloc" in line["advice"]


def test_a_block_beside_memory_that_has_no_name():
    need_perf_event()
    named, unnamed = block(CASES, "half_named", "= calloc(2"), "heap or mmap memory used in count"
    expect(CASES, "half_named", "false", f"{named}, {unnamed}|{unnamed}, {named}", options=MEMORY)
    assert any("has no name" in note for note in report("sharing")["notes"])
    assert record(CASES, "reused", options=MEMORY) == []


@plain_only
def test_cpp():
    need_perf_event()
    expect(CLASSES, "members", "false", "net::queue.pushed, net::queue.popped")
    expect(CLASSES, "vector", "false", block(CLASSES, "count_in_vector", "tallies(8)")
           + r": \w+\[\d\]\.misses, \w+\[\d\]\.misses", options=MEMORY)
    expect(CLASSES, "reference_count", "true", block(CLASSES, "copy_pointer", "make_shared") + ".*",
           options=MEMORY)
    assert record(CLASSES, "padded_vector") == []


@plain_only
def test_fortran():
    need_perf_event()
    expect(ARRAYS, "columns", "false", r"work::sums\(2,1\), work::sums\(2,2\)")
    expect(ARRAYS, "common", "false", "energy, mass")
    expect(ARRAYS, "allocatable", "false", block(ARRAYS, "work::on_heap", "allocate (partial"),
           options=MEMORY)
    assert record(ARRAYS, "spaced") == []


@plain_only
def test_samples_alone_decide_where_perf_event_is_refused():
    line = expect(CLASSES, "members", "false", "net::queue.pushed, net::queue.popped",
                  collector=collect_with_timers)
    assert line["evidence"] == "sampled"
    expect(CLASSES, "reference_count", "true", ".*", collector=collect_with_timers)
    for case in ("long_turns", "phases"):
        assert record(CASES, case, collector=collect_with_timers) == [], case
