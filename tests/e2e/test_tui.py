"""ptu-tui on a real terminal. What it draws is tested without one, in tests/unit/test_tui_*.c."""
import contextlib
import os
import signal
from pathlib import Path

from harness import collect, need, run, sample, start, until


class Terminal:
    """A tmux server of its own, with one interactive shell."""

    def tmux(self, *arguments, **options):
        return run("tmux", "-u", "-f", "/dev/null", "-S", "tmux.socket", *arguments,
                   **options).stdout

    def type(self, *keys):
        self.tmux("send-keys", *keys)

    def click(self, x, y):
        """In the encoding that the program asked for."""
        is_sgr = self.tmux("display", "-p", "#{mouse_sgr_flag}").strip() == "1"
        place = chr(32 + x) + chr(32 + y)
        self.type("-l", f"\033[<0;{x};{y}M\033[<0;{x};{y}m" if is_sgr
                  else f"\033[M {place}\033[M#{place}")

    def wait_for(self, text):
        return until_on_screen(lambda: text in self.tmux("capture-pane", "-p"), self, text)

    def modes(self):
        """Whether the alternate screen, the cursor and the mouse are on."""
        return self.tmux("display", "-p", "#{alternate_on}#{cursor_flag}#{mouse_any_flag}").strip()

    def browse(self, prefix=""):
        """Starts ptu-tui, and gives its pid."""
        self.type(f"clear; {prefix} sh -c 'echo $$ >pid; exec ptu-tui'", "Enter")
        self.wait_for("q Quit")
        assert self.modes() == "101"
        return int(Path("pid").read_text())

    def assert_restored(self, status):
        until_on_screen(lambda: self.modes() == "010", self, "the shell's screen")
        self.type("echo ended:$?:$(stty -g | cmp - settings && echo same)", "Enter")
        self.wait_for(f"ended:{status}:same")


def until_on_screen(holds, terminal, what):
    until(holds, lambda: f"no {what}:\n{terminal.tmux('capture-pane', '-p')}", seconds=30)


@contextlib.contextmanager
def shell():
    """A plain sh, which unlike bash does not mend a terminal that its jobs leave in disorder."""
    need("tmux")
    collect(sample("call_chain"), "0.3")
    terminal = Terminal()
    terminal.tmux("new-session", "-d", "-x", "80", "-y", "24", "stty -g >settings; exec sh -i",
                  env={"SHELL": "/bin/sh"})
    try:
        yield terminal
    finally:
        terminal.tmux("kill-server", status=None)


def test_the_terminal_is_restored_after_signals_and_a_suspend():
    with shell() as terminal:
        for number in (signal.SIGTERM, signal.SIGHUP):
            os.kill(terminal.browse(), number)
            terminal.assert_restored(128 + number)
        terminal.browse()
        terminal.type("C-c")
        terminal.assert_restored(128 + signal.SIGINT)

        terminal.browse()
        terminal.type("C-z")
        terminal.assert_restored(128 + signal.SIGTSTP)
        terminal.type("clear; fg", "Enter")
        terminal.wait_for("q Quit")
        assert terminal.modes() == "101"
        terminal.type("q")
        terminal.assert_restored(0)


def test_keys_the_mouse_a_resize_and_the_editor():
    with shell() as terminal:
        Path("editor").write_text('echo "editing $1 $2 ${3##*/}"; read line\n')
        terminal.browse("EDITOR='sh editor -x'")
        terminal.type("/f3", "Enter", "Enter")
        terminal.wait_for("callers of f3")
        terminal.type("-l", "\033[99;9Qe")  # an unknown key, which is neither Esc nor Q, and e
        terminal.wait_for("editing -x +")
        terminal.wait_for("call_chain.c")
        terminal.type("Enter")
        terminal.wait_for("callers of f3")
        terminal.click(15, 1)
        terminal.wait_for("Hot path")
        terminal.tmux("resize-window", "-x", "200", "-y", "50")
        terminal.wait_for("Summary")
        terminal.type("Q")
        terminal.assert_restored(0)

        terminal.browse("LC_ALL=C NO_COLOR=1")
        screen = terminal.tmux("capture-pane", "-p", "-e")
        assert screen.isascii() and "\033[38;" not in screen and "\033[36m" not in screen, screen


def test_it_ends_when_its_terminal_does():
    collect(sample("call_chain"), "0.1")
    outer, inner = os.openpty()
    with start("ptu-tui", stdin=inner, stdout=inner, env={"TERM": "xterm"}) as process:
        os.close(inner)
        try:
            os.read(outer, 1)
            os.close(outer)
            assert process.wait(60) == 1
        finally:
            process.kill()


def test_without_a_terminal_it_names_ptu_report():
    done = run("ptu-tui", status=1)
    assert "ptu report" in done.stderr and not done.stdout
    assert "--thread" in run("ptu-tui", "--help").stdout
    assert "--bogus" in run("ptu-tui", "--bogus", status=2).stderr
