"""Code gets its source's names, however it was built and whatever happens to its binary."""
import os
import re
import shutil
import subprocess
from pathlib import Path

from harness import (Skip, build, collect, folded, line_of, need, need_perf_event, plain_only,
                     report, rows, run, start)

INLINES = "names/inlines.c"
NEIGHBOURS = "names/neighbours.c"


def hot(minimum_percent=5):
    return {row["function"] for row in rows("hotspots") if row["self_percent"] >= minimum_percent}


def hot_lines():
    return {(Path(row["file"] or "").name, row["line"])
            for row in rows("hotspots", "--by", "line") if row["self_percent"] >= 5}


def check_inlines(program, **options):
    collect(program, **options)
    stacks = {stack[stack.index("main"):] for stack in folded() if "main" in stack}
    assert {("main", "host", "outer", "inner"), ("main", "cloned"), ("main", "split")} <= stacks, \
        (program, stacks)
    assert ("inlines.c", line_of(INLINES, "the inner line")) in hot_lines(), program


def copy_of(program, name="program"):
    shutil.copy(program, name)
    os.chmod(name, 0o777)
    return Path(name).resolve()


def test_inlined_calls_clones_and_cold_parts():
    program = build(INLINES)
    symbols = run("nm", program).stdout
    assert "cloned.constprop" in symbols and "split.cold" in symbols
    check_inlines(program)


@plain_only
def test_layouts_of_linkers():
    for linker in ("gold", "lld", "mold"):
        need(f"ld.{linker}")
        check_inlines(build(INLINES, f"-fuse-ld={linker}"))
        check_inlines(build(INLINES, f"-fuse-ld={linker}", "-no-pie", "-Wl,--build-id=none"))


def test_static_programs():
    need_perf_event()
    check_inlines(build(INLINES, "-static"))
    check_inlines(build(INLINES, "-static-pie"))


def test_forms_of_dwarf():
    for compiler in ("gcc", "clang"):
        for flags in (["-gdwarf-4", "-gz"], ["-gdwarf-4", "-gsplit-dwarf"],
                      ["-gdwarf-5", "-gsplit-dwarf"]):
            check_inlines(build(INLINES, *flags, compiler=compiler))
    check_inlines(build(INLINES, "-flto"))


def test_lines_of_a_discarded_function_are_not_borrowed():
    source = "names/discarded.c"
    collect(build(source, "-ffunction-sections", "-Wl,--gc-sections"))
    assert hot(50) == {"main"}
    assert ("discarded.c", line_of(source, "never run")) not in hot_lines()


def split_off_debug_file(program):
    subprocess.run(["objcopy", "--only-keep-debug", program, "program.debug"], check=True)
    subprocess.run(["objcopy", "--strip-all", "--add-gnu-debuglink=program.debug", program],
                   check=True)


def test_debug_file_by_link_and_checksum():
    program = copy_of(build(INLINES, "-Wl,--build-id=none"))
    split_off_debug_file(program)
    check_inlines(program)
    with open("program.debug", "ab") as file:
        file.write(b"of another build")
    collect(program)
    assert all(name.startswith("program+0x") for name in hot())


def test_debug_file_by_build_id():
    program = copy_of(build(INLINES, "-Wl,--build-id=0x0123456789abcdef"))
    split_off_debug_file(program)
    os.renames("program.debug", "store/.build-id/01/23456789abcdef.debug")
    check_inlines(program, env={"PTU_DEBUG_PATH": f"/nowhere:{Path('store').resolve()}"})


def test_debug_information_shared_by_dwz():
    need("dwz")
    first, second = (copy_of(build(INLINES), name) for name in ("first", "second"))
    subprocess.run(["dwz", "-m", "shared.debug", first, second], check=True)
    check_inlines(first)


def test_stripped_functions_keep_apart_and_borrow_no_name():
    need_perf_event()
    for flag in ("-rdynamic", "-static"):
        program = copy_of(build(NEIGHBOURS, flag))
        starts = {line.split()[2]: int(line.split()[0], 16)
                  for line in run("nm", "--defined-only", program).stdout.splitlines()}
        subprocess.run(["strip", program], check=True)
        collect(program)
        assert hot() == {f"program+{starts[name]:#x}" for name in ("first", "second")}


def test_stubs_aliases_and_the_vdso():
    need_perf_event()
    for linker, *flags in (["bfd"], ["bfd", "-fcf-protection", "-Wl,-z,ibtplt"], ["lld"], ["mold"]):
        need(f"ld.{linker}")
        collect(build("names/library_calls.c", "-fno-builtin", "-Wl,-z,lazy", f"-fuse-ld={linker}",
                      *flags), options=["-F", "4000"])
        table = rows("hotspots")
        found = {row["function"] for row in table}
        assert "toascii@plt" in hot(10), (linker, found)
        assert {"malloc", "free"} <= found, found
        assert not any(name.startswith("__GI_") for name in found), found
        assert any(row["module"] == "[vdso]" and row["self_samples"] for row in table)


def test_cpp_names():
    for compiler in ("g++", "clang++"):
        collect(build("names/overloads.cpp", compiler=compiler))
        names = hot()
        assert {"shapes::Grid::fill(int)", "shapes::Grid::fill(double)", "shapes::Grid::clear()",
                "shapes::sum<long>(long)"} <= names, [name[:80] for name in names]
        assert f"shapes::{'twenty_five_letters_long_' * 4096}(char)" in names
        assert any(re.match(r"main::.*::operator\(\)", name) for name in names)


def test_a_template_with_a_concept_is_not_left_mangled():
    collect(build("names/constrained.cpp", "-std=c++23"))
    assert any(name.startswith("shapes::twice<int>") for name in hot()), hot()


def test_fortran_names():
    for level in ("-O0", "-O2"):
        collect(build("names/procedures.f90", "-fopenmp", level))
        assert {name.split()[0] for name in hot(2)} == \
            {"grid::relax", "grid::relax::smooth", "legacy", "weather"}


def test_openmp_bodies_carry_their_function_and_pragma():
    source = "names/regions.c"
    pragmas = {line_of(source, f"/* {word} */") for word in ("first", "second", "third")}
    for compiler, level in (("gcc", "-O2"), ("clang", "-O2"), ("clang", "-O0")):
        collect(build(source, "-fopenmp", level, compiler=compiler))
        names = hot(10)
        assert all(name.startswith("solve") for name in names), names
        assert {int(re.findall(r"\d+", name)[-1]) for name in names} == pragmas, names


def test_generated_code_is_named_from_its_map():
    Path(collect(build("names/generated.c")).stdout.strip()).unlink()
    assert hot(50) == {"script: hot loop"}


def profile_and_meddle(program, meddle):
    with start("ptu", "collect", "-o", "run.ptu", "--", program, "wait",
               stdin=subprocess.PIPE) as process:
        assert process.stdout.readline() == "halfway\n"
        meddle()
        process.communicate("\n", timeout=60)
    assert process.returncode == 0


def test_binary_deleted_or_rebuilt_during_the_run():
    for build_id in ("sha1", "none"):
        program = copy_of(build(NEIGHBOURS, f"-Wl,--build-id={build_id}"))
        profile_and_meddle(program, lambda: os.replace(copy_of(build(INLINES), "new"), program))
        assert hot() == {"first", "second"}
        program = copy_of(build(NEIGHBOURS, f"-Wl,--build-id={build_id}"))
        profile_and_meddle(program, program.unlink)
        assert hot() == {"first", "second"}


def test_binary_overwritten_in_place_between_two_runs():
    for build_id in ("sha1", "none"):
        copy_of(build(NEIGHBOURS, f"-Wl,--build-id={build_id}"))
        other = build(INLINES, f"-Wl,--build-id={build_id}")
        collect("sh", "-c", f"./program; cp {other} program; ./program; : > program")
        assert hot() == {"first", "second", "inner", "cloned", "split"}


def test_large_binary_cut_short_stays_unnamed():
    os.truncate(copy_of(build(NEIGHBOURS)), 32 << 20)
    collect("sh", "-c", "./program; echo > program")
    assert hot(50) == {"[program]"}
    assert any("overwritten" in note for note in report("summary")["notes"])


def test_program_in_another_mount_namespace():
    need("unshare")
    if run("unshare", "-Urm", "mount", "-t", "tmpfs", "none", ".", status=None).returncode:
        raise Skip("an ordinary user cannot make a mount namespace here")
    os.mkdir("inside")
    copy_of(build(INLINES), "inside/program")
    collect("unshare", "-Urm", "sh", "-c",
            f"mount -t tmpfs none inside && cp {build(NEIGHBOURS)} inside/program"
            " && inside/program")
    assert hot() == {"first", "second"}


@plain_only
def test_more_binaries_than_descriptors():
    for number in range(300):
        copy_of(shutil.which("true"), f"tool{number}")
    collect_all = f"for tool in ./tool*; do $tool; done; {build(NEIGHBOURS)}"
    run("sh", "-c", f"ulimit -n 256 && ptu collect -o run.ptu -- sh -c '{collect_all}'")
    assert {"first", "second"} <= hot(1)


def test_kernel_functions_where_permitted():
    need_perf_event()
    collect("dd", "if=/dev/zero", "of=/dev/null", "bs=1M", "count=10000")
    kernel = {row["function"] for row in rows("hotspots") if row["module"] == "[kernel]"}
    if not kernel or not int(run("head", "-c", "16", "/proc/kallsyms").stdout, 16):
        raise Skip("an ordinary user cannot see into this kernel")
    assert any("read" in name for name in kernel), kernel
