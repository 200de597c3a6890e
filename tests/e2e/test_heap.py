"""`-a memory`: heap blocks go by the program's own allocating line, and never by another's."""
import ctypes.util
import re

from harness import (Skip, build, collect, collect_with_timers, line_of, need_perf_event,
                     plain_only, report, rows)

BLOCKS = "agent/blocks.c"
MEMORY = ["-a", "memory"]


def samples_by_line(*filters):
    """The samples on the blocks of each allocating `file:line`; the rest are under None."""
    found = {}
    for row in rows("memory", *filters):
        place = re.search(r"\((\S+:\d+)\)", row["variable"])
        key = place and place[1]
        found[key] = found.get(key, 0) + row["samples"]
    return found


def tagged(source, tag):
    return f"{source.split('/')[-1]}:{line_of(source, f'/* {tag} */')}"


def assert_all_named(source, *tags):
    found = samples_by_line()
    assert all(found.get(tagged(source, tag), 0) >= 5 for tag in tags), found


def assert_named_in(function, tag, share):
    """The function's samples name no line but the tagged one, and at least `share` name that."""
    found = samples_by_line("--function", function)
    assert set(found) <= {None, tagged(BLOCKS, tag)}, found
    assert found and found.get(tagged(BLOCKS, tag), 0) >= share * sum(found.values()), found


def check_origins():
    assert_all_named(BLOCKS, "malloc", "calloc", "realloc", "aligned_alloc", "posix_memalign",
                     "strdup", "mmap")


def test_every_origin_is_named():
    collect(build(BLOCKS), "origins", options=MEMORY)
    check_origins()


def test_every_origin_is_named_with_cpu_timers():
    collect_with_timers("sh", "-c", 'exec "$0" origins', build(BLOCKS, "-O0"), options=MEMORY,
                        peeking=False)
    check_origins()


def test_library_containers_go_by_the_programs_line():
    source = "agent/containers.cpp"
    for flags in (["-O0"], ["-O2"], ["-fno-omit-frame-pointer"], ["-static-libstdc++"]):
        collect(build(source, *flags), options=MEMORY)
        assert_all_named(source, "new", "vector", "make_shared", "string", "list", "left", "right")


def test_fortran_allocate():
    source = "agent/arrays.f90"
    collect(build(source, "-fopenmp"), options=MEMORY)
    assert_all_named(source, "allocate")


def check_crowd(**more):
    collect(build(BLOCKS), "crowd", options=MEMORY, **more)
    assert_named_in("use_even", "crowd", 0.5)
    assert_named_in("use_odd", "copies", 0.5)


@plain_only
def test_one_block_among_many():
    check_crowd()


@plain_only
def test_preloaded_allocator_stays_in_use():
    library = ctypes.util.find_library("jemalloc")
    if not library:
        raise Skip("jemalloc is not installed")
    check_crowd(env={"LD_PRELOAD": library})


@plain_only
def test_blocks_of_every_small_size():
    collect(build(BLOCKS), "sizes", options=MEMORY)
    assert_named_in("use_even", "even size", 0.9)
    assert_named_in("use_odd", "odd size", 0.9)


def test_lifetimes():
    collect(build(BLOCKS), "lives", options=MEMORY)
    kept, brief = (next(row for row in rows("memory") if tagged(BLOCKS, tag) in row["variable"])
                   for tag in ("kept", "brief"))
    assert kept["alive_until_seconds"] is None
    assert brief["alive_from_seconds"] > kept["alive_from_seconds"] + 0.19
    assert brief["alive_until_seconds"] > brief["alive_from_seconds"] + 0.19


def test_the_agents_tables_are_not_the_programs_data():
    collect(build(BLOCKS), "neighbours", options=MEMORY)
    assert any(row["module"] == "libptu-agent.so" and row["self_samples"]
               for row in rows("hotspots"))
    modules = {row["module"] for row in rows("memory", "--by", "function")}
    assert "libc.so.6" in modules and "libptu-agent.so" not in modules, modules


def test_frames_are_learned_anew_after_dlclose():
    plugins = [build("agent/allocating_plugin.c", "-shared", "-fPIC", f"-DFRAME_BYTES={size}",
                     "-fno-stack-clash-protection") for size in (4 << 20, 256)]
    places = collect(build("unwind/loader.cpp"), "turns", *plugins, options=MEMORY).stdout.split()
    if len(set(places)) > 1:
        raise Skip("the loader put the libraries at different addresses")
    assert_all_named("agent/allocating_plugin.c", "copy")
    collect(build("unwind/loader.cpp"), "storm", *plugins, options=MEMORY)


def test_short_lived_blocks_keep_their_own_names():
    collect(build(BLOCKS), "reuse", options=MEMORY)
    assert_named_in("use_even", "even", 0.8)
    assert_named_in("use_odd", "odd", 0.8)


def test_reused_memory_lends_no_name_in_a_storm():
    collect(build(BLOCKS), "reuse-in-storm", options=MEMORY)
    assert_named_in("use_even", "even", 0)
    assert_named_in("use_odd", "odd", 0)


@plain_only
def test_child_keeps_the_blocks_that_its_parent_frees():
    collect(build(BLOCKS), "fork", options=MEMORY)
    assert_named_in("use_even", "small before fork", 0.5)
    assert_named_in("use_odd", "large before fork", 0.8)


def test_static_program_runs_without_the_agent():
    need_perf_event()
    collect(build(BLOCKS, "-static"), "origins", options=MEMORY)
    assert set(samples_by_line()) == {None}
    assert any("statically linked" in note for note in report("summary")["notes"])


def test_blocks_are_named_after_the_main_thread_has_ended():
    for collector in (collect, collect_with_timers):
        collector(build(BLOCKS), "without-main", options=MEMORY)
        assert_named_in("use_even", "crowd", 0.5)


def test_mremap_names_a_block_but_not_a_file():
    collect(build(BLOCKS), "mremap", options=MEMORY)
    assert_named_in("use_even", "mremap", 0.9)
    assert set(samples_by_line("--function", "use_odd")) == {None}
