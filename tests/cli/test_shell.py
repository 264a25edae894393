"""The shell and the progress bar, on a pseudo-terminal."""

import fcntl
import os
import pty
import select
import signal
import stat
import struct
import subprocess
import termios

import pytest

PROMPT = "serac> "
ENDLESS = "SELECT max(md5(range::text)) FROM range(1000000000000)"


class Terminal:
    def __init__(self, command, state_folder):
        self.master, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", 40, 200, 0, 0))
        self.unread = b""
        self.process = subprocess.Popen(
            command,
            **dict.fromkeys(["stdin", "stdout", "stderr"], slave),
            env={"TERM": "xterm", "LC_ALL": "C", "XDG_STATE_HOME": str(state_folder)},
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        os.close(slave)

    def expect(self, text):
        """Returns what was shown before the text."""
        while text.encode() not in self.unread:
            assert select.select([self.master], [], [], 60)[0], f"no {text!r} in {self.unread!r}"
            self.unread += os.read(self.master, 65536)
        before, _, self.unread = self.unread.partition(text.encode())
        return before.decode()

    def type(self, keys, prompt=PROMPT):
        """Waits for the prompt, and for the editor to take over the terminal."""
        self.expect(prompt)
        while termios.tcgetattr(self.master)[3] & termios.ICANON:
            select.select([], [], [], 0.002)
        self.press(keys)

    def press(self, keys):
        os.write(self.master, keys.encode())

    def wait(self):
        return self.process.wait(timeout=60)


@pytest.fixture
def terminal(serac, tmp_path):
    started = []

    def start(*arguments):
        command = serac.command(*arguments or ("sql", "--format", "jsonl"))
        started.append(Terminal(command, tmp_path / "state"))
        return started[-1]

    yield start
    for each in started:
        each.process.kill()
        each.process.wait()
        os.close(each.master)


def test_statements_span_lines_and_errors_do_not_end_it(terminal):
    shell = terminal()
    shell.type("SELECT upper('é;\n")
    shell.type("x') AS s;\n", prompt="...> ")
    shell.expect('{"s":"É;\\nX"}')
    shell.type("FROM nowhere;\n")
    shell.expect("error: ")
    shell.type("SELECT 6 * 7 AS n;\n")
    shell.expect('{"n":42}')
    shell.type("\x04")
    assert shell.wait() == 0


def test_ctrl_c_cancels_only_the_statement(terminal):
    shell = terminal()
    shell.type(f"SELECT 1 AS started; {ENDLESS};\n")
    shell.expect('{"started":1}')
    shell.press("\x03")
    shell.expect("error: cancelled")
    shell.type("SELECT 'unfinished\n")
    shell.type("more", prompt="...> ")
    shell.expect("more")
    shell.press("\x03")
    shell.type("SELECT 6 * 7 AS n;\n")
    shell.expect('{"n":42}')
    shell.type("exit\n")
    assert shell.wait() == 0


def test_sigterm_ends_it_and_restores_the_terminal(terminal):
    shell = terminal()
    shell.type("SEL")
    shell.expect("SEL")
    shell.process.send_signal(signal.SIGTERM)
    assert shell.wait() == 130
    assert termios.tcgetattr(shell.master)[3] & termios.ECHO


def test_tab_completes_keywords_and_names(serac, terminal):
    serac.sql("CREATE NAMESPACE shop; CREATE TABLE shop.orders AS SELECT 42 AS amount")
    serac.sql("CREATE TABLE shop.order_lines (id int)")
    shell = terminal()
    shell.type("SELEC\t")
    shell.expect("T")
    shell.press(" * FROM shop.o\t")
    shell.expect("rder")
    shell.press("\t")
    shell.expect("order_lines  orders")
    shell.press("s WHERE amo\t")
    shell.expect("unt")
    shell.press(" > 0;\n")
    shell.expect('{"amount":42}')


def test_a_pasted_tab_stays_a_tab(terminal):
    shell = terminal()
    shell.type("SELECT 'a\tb' AS\tid;\n")
    shell.expect('{"id":"a\\tb"}')


def test_history_is_private_and_shared_between_shells(terminal, tmp_path):
    first, second = terminal(), terminal()
    second.type("")
    first.type("SELECT 6 *\n")
    first.type("7 AS n;\n", prompt="...> ")
    first.expect('{"n":42}')
    second.press("SELECT 1 AS m;\n")
    second.expect('{"m":1}')
    history = tmp_path / "state" / "serac" / "history"
    assert stat.S_IMODE(history.stat().st_mode) == 0o600
    third = terminal()
    third.type("\x1b[A\x1b[A\n")
    third.expect('{"n":42}')


def test_the_progress_bar_is_erased(terminal, tmp_path):
    (tmp_path / "in.csv").write_text("a,b\n" + "1,x\n" * 2_000_000)
    program = terminal("load", "--into", "db.t", *[tmp_path / "in.csv"] * 100)
    program.expect("%")
    program.press("\x03")
    assert program.expect("error: cancelled").endswith("\r\x1b[K")
    assert program.wait() == 130
