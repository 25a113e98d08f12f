"""Wherever a name comes from, the dashboard shows it as harmless text."""

from support.hostile import ON_A_TERMINAL, hostile_sysroots


def test_every_screen(terminal, usetop, machine):
    dashboard = terminal(*usetop.command(*hostile_sysroots(machine)), columns=250, rows=60)
    dashboard.wait_for("22:30:05")
    steps = [("1", "host command"), ("c", "task"), ("4", "volume mount"), ("5", "net"),
             ("6", "message"), ("7", "irq"), ("9", "cgroup"), ("2E", "sensor")]
    for keys, places in steps:
        dashboard.press(*keys)
        for place in places.split():
            dashboard.wait_for(f"={place}{ON_A_TERMINAL}")
