"""Containers on the dashboard."""

import re

import pytest

from support.fake_containers import id_of, populate_containers


def row(*cells):
    return re.compile(" .*".join(map(re.escape, cells)))


@pytest.fixture
def host(machine):
    return populate_containers(machine)


def test_the_cgroups_screen_opens_on_services_and_containers(terminal, usetop, host):
    dashboard = terminal(*usetop.command(*host.sysroots(), "--screen", "cgroups"), columns=120)
    screen = dashboard.wait_for(row("web", "CPU", "100%", "50.0", "80.0"))
    assert row("db", "memory", "90%").search(screen)
    assert row("shop-5d8f7/api", "CPU", "30%").search(screen), "the pod's quota counts"
    assert "ssh.service" in screen and not re.search(r"^ system.slice", screen, re.MULTILINE)
    dashboard.press("Down")
    assert "postgres" not in dashboard.wait_for("Tasks in web")
    dashboard.press("e")
    assert id_of("web")[:12] not in dashboard.wait_for("─ system.slice")
    dashboard.press("e")
    dashboard.wait_for("NEAREST LIMIT")


def test_a_slice_is_listed_while_its_quota_holds_it_back(terminal, usetop, host):
    host.run(700, "job", "/batch.slice", cpu_pct=20, throttled_pct=50)
    host.set("/batch.slice", cpu_max="20000 100000")
    dashboard = terminal(*usetop.command(*host.sysroots(), "--screen", "cgroups"))
    dashboard.wait_for(row("batch.slice", "CPU", "100%"))


def test_tasks_show_their_container(terminal, usetop, host):
    dashboard = terminal(*usetop.command(*host.sysroots()), columns=120, rows=40)
    dashboard.wait_for(row("400", "java", "shop-5d8f7", "api"))
    dashboard.type("Gcontainer\n")
    dashboard.wait_for(row("CONTAINER", "POD", "COUNT"))
