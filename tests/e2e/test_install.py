"""Installing, packaging, the man pages and the shells' completion."""
import os
import re
import subprocess
from pathlib import Path

from harness import ROOT, need, plain_only, rows, run, sample


def make(*arguments):
    environment = {name: value for name, value in os.environ.items() if "MAKE" not in name}
    subprocess.run(["make", "-C", ROOT, *arguments], env=environment, check=True,
                   stdout=subprocess.DEVNULL)


def profiles_with_its_agent(prefix):
    run(f"{prefix}/bin/ptu", "collect", "-a", "memory", "--", sample("matmul"), "ijk", "700")
    assert "matmul.c" in " ".join(str(row["variable"]) for row in rows("memory"))
    assert "Hotspots" in run(f"{prefix}/bin/ptu", "report").stdout


@plain_only
def test_an_installed_prefix_can_be_moved():
    place = ["PREFIX=/opt/ptu", f"DESTDIR={os.getcwd()}/stage"]
    make("install", *place)
    os.rename("stage/opt/ptu", "moved here")
    profiles_with_its_agent("./moved here")
    os.rename("moved here", "stage/opt/ptu")
    make("uninstall", *place)
    assert not [path for path in Path("stage").rglob("*") if path.is_file() or path.name == "ptu"
                and path.parent.name != "opt"]


@plain_only
def test_the_debian_package_works_and_names_its_libraries():
    need("dpkg-deb", "dpkg-shlibdeps")
    make("deb")
    package = max((ROOT / "build").glob("ptu_*.deb"), key=os.path.getmtime)
    depends = subprocess.check_output(["dpkg-deb", "-f", package, "Depends"], text=True)
    assert all(name in depends for name in ("libglib", "libdw", "libunwind", "libzydis", "ncurses"))
    subprocess.run(["dpkg-deb", "-x", package, "root"], check=True)
    profiles_with_its_agent("root/usr")


def commands():
    listing = run("ptu", "--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    return [line.split()[0] for line in listing.splitlines()]


def man_page(name):
    return (ROOT / "man" / f"{name}.1").read_text().replace("\\-", "-")


@plain_only
def test_man_pages_have_the_options_of_help():
    for command in [["ptu-tui"], *(["ptu", name] for name in commands())]:
        offered = set(re.findall(r"^  (?:-\w, )?(--[\w-]+)", run(*command, "--help").stdout, re.M))
        name = "-".join(command)
        if not (ROOT / "man" / f"{name}.1").exists():
            assert offered == {"--help"} and command[1] in man_page("ptu"), name
            continue
        tags = re.findall(r"^\.T[PQ].*\n(.*)", man_page(name), re.M)
        described = set(re.findall(r"--[a-z][\w-]+", "\n".join(tags)))
        assert offered - {"--help"} == described - {"--help"}, (name, offered ^ described)


@plain_only
def test_the_man_page_has_every_view():
    listing = run("ptu", "report", "--help").stdout.split("Views:\n")[1].split("\n\n")[0]
    views = re.findall(r"^  ([a-z][a-z-]+)", listing, re.M)
    assert len(views) >= 15
    assert not [view for view in views if not re.search(rf"^\.(SS|B\w?) \"?{view}",
                                                        man_page("ptu-report"), re.M)]


def test_version_and_mistyped_commands():
    assert re.fullmatch(r"ptu \d+\.\d+\.\d+\n", run("ptu", "--version").stdout)
    assert "'report'" in run("ptu", "reprot", status=2).stderr


@plain_only
def test_bash_completes():
    def offers(line):
        script = (ROOT / "packaging/ptu.bash").read_text() + """
            COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); _ptu "$1"; echo "${COMPREPLY[@]}" """
        return run("bash", "-c", script, "bash", *line.split(" ")).stdout.split()

    Path("a.ptu").touch()
    Path("a.txt").touch()
    assert offers("ptu col") == ["collect"]
    assert offers("ptu report sh") == ["sharing"]
    assert offers("ptu report memory --by ca") == ["cacheline"]
    assert offers("ptu collect --del") == ["--delay"]
    assert offers("ptu collect -a m") == ["memory"]
    assert offers("ptu report -i a") == offers("ptu-tui a") == ["a.ptu"]


@plain_only
def test_zsh_completes():
    need("zsh")
    Path("_ptu").write_text((ROOT / "packaging/ptu.zsh").read_text())
    script = r"""
        zmodload zsh/zpty; zpty shell zsh -f
        zpty -w shell 'fpath=($PWD $fpath); autoload compinit; compinit -u -D; echo READY$?'
        zpty -r shell seen '*READY0*'
        zpty -w shell $'ptu repo\tmemo\t--by cache\t--min-t\t\C-aecho GOT \C-eEND$?'
        zpty -r shell seen '*END0*'; print -r -- $seen"""
    assert "GOT ptu report memory --by cacheline --min-threads" in \
        run("zsh", "-fc", script, env={"TERM": "xterm"}, timeout=60).stdout
