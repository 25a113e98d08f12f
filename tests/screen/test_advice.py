"""The dashboard's advice names keys, where batch text names commands."""

import re
from pathlib import Path

SOURCE = Path(__file__).parents[2]


def test_the_next_step_is_a_key_on_screen_and_a_command_in_text(usetop, terminal, machine):
    waiter = machine.add_process(200, "waiter").main
    waiter.state, waiter.wchan = "D", "rpc_wait_bit_killable"
    roots = machine.sysroots(4)
    assert "usetop waits -p 200" in usetop.text("check", *roots, status=None)
    screen = terminal(*usetop.command("--screen", "60s", *roots), columns=160, rows=40)
    text = screen.wait_for(re.compile(r"next +Press \d for the Threads screen\."))
    assert "usetop waits" not in text
    screen.press(re.search(r"Press (\d) for", text)[1])
    screen.wait_for("TID")


def test_every_command_that_a_rule_names_has_its_keys():
    known = re.findall(r'\{"(.*?)", "', (SOURCE / "ui/tui/screens/advice.c").read_text())
    commands = "|".join(path.stem for path in (SOURCE / "ui/commands").glob("*.c"))
    advice = [
        text
        for path in [*(SOURCE / "src/diagnose").rglob("*.c"), SOURCE / "src/tables/limit_types.c"]
        for text in re.findall(rf'"(.*usetop (?:-|(?:{commands})\b).*)"', path.read_text())
    ]
    assert advice
    assert [text for text in advice if not any(command in text for command in known)] == []
