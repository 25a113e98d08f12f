"""The terminal of the screen tests reports what a program really did."""

import signal

from support.cells import Cell


def test_keys_sizes_and_the_exit_status_get_through(terminal):
    script = 'echo "$GREETING"; while read -r line; do echo "[$line] $(stty size)"; done; exit 3'
    shell = terminal("sh", "-c", script, columns=50, rows=10, env={"GREETING": "hello"})
    shell.wait_for("hello")
    shell.type("-é;\n")
    shell.wait_for("[-é;] 10 50")
    shell.resize(60, 12)
    shell.wait_until(lambda text: "12 60" in text or shell.press("Enter"), "the new size")
    shell.press("C-d")
    assert shell.wait_for_exit() == 3


def test_death_by_a_signal_is_told_apart(terminal):
    assert terminal("sh", "-c", "kill $$").wait_for_exit() == -signal.SIGTERM


def test_cells_carry_their_colours(terminal):
    text = r"\033[1;31ma\033[0;7;38;5;200m漢\033[0;48;2;1;2;3mb\033[0m end"
    shell = terminal("sh", "-c", f"printf '{text}'; read -r line")
    shell.wait_for("end")
    assert shell.cells()[0][:5] == [
        Cell("a", foreground=1, bold=True),
        Cell("漢", foreground=200, reverse=True),
        Cell("", foreground=200, reverse=True),
        Cell("b", background=(1, 2, 3)),
        Cell(" "),
    ]
