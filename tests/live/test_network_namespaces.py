"""Other network namespaces on the running kernel, seen from one that plays the host."""

import os
import random
import re
import signal

import pytest

from faults.diagnosis import UsetopInLab
from faults.lab import FAR, Lab
from support.samples import rows
from support.waiting import wait_until
from support.watch import Watch

PORT = 7000

pytestmark = [pytest.mark.needs_root,
              pytest.mark.needs_command("unshare", "nsenter", "setpriv", "ip")]


@pytest.fixture
def lab(public_path):
    with Lab(public_path, random.Random(1)) as entered:
        entered.here.run("mount", "-t", "tmpfs", "lab", "/run")
        yield entered


def test_a_veth_is_labelled_and_the_host_s_table_has_only_its_own(lab, each_usetop):
    lab.here.run("ip", "netns", "attach", "blue", lab.link().pid)
    sample = UsetopInLab(each_usetop, lab).sample("-d", 0.1, "--tables", "net,netns_link,collector",
                                                  "--fields", "net.name,net.container")
    assert "far" not in [row["name"] for row in sample["net"]]
    assert rows(sample, "net", name="near")[0]["container"] == "blue"
    assert len(rows(sample, "netns_link", netns="blue", name="far")) == 1
    (status,) = rows(sample, "collector", name="namespaces")
    assert each_usetop.privileged or "hidden send queues" in status["reason"]


def test_a_veth_that_flaps_names_its_container(lab, usetop, processes):
    there = lab.link()
    lab.here.run("ip", "netns", "attach", "blue", there.pid)
    watch = Watch(processes, UsetopInLab(usetop, lab).command("--tables", "net,finding"), 0.1)
    assert rows(watch.first, "net", name="near")
    for state in ("down", "up") * 3:
        there.run("ip", "link", "set", "far", state)
    finding = watch.row("finding", id="net.flapping")
    assert finding["subject"] == "near"
    assert finding["summary"].endswith("The link leads to network namespace blue.")


def test_a_namespace_without_a_process_is_read_and_can_be_deleted(lab, usetop, processes):
    lab.here.run("sh", "-ec", "ip netns add router; "
                              "ip link add outer type veth peer name inner netns router")
    watch = Watch(processes, UsetopInLab(usetop, lab).command("--tables", "netns_link"), 0.1)
    assert rows(watch.first, "netns_link", netns="router", name="inner")
    lab.here.run("ip", "netns", "delete", "router")
    wait_until(lambda: "outer" not in lab.here.run("ip", "link"), "the veth to vanish")


def test_traffic_in_an_idle_namespace_is_noticed(lab, usetop, processes):
    there = lab.link()
    command = UsetopInLab(usetop, lab).command("--tables", "netns,socket")
    watch = Watch(processes, command, 0.1)
    reader = lab.start("reader", "read_udp", FAR, PORT, 10**6, namespace=there)
    lab.start("sender", "send_udp", FAR, PORT, 200)
    row = watch.row("netns", lambda row: row["udp_rx_datagrams_per_s"], pid=there.pid)
    assert row["name"] == f"sleep ({there.pid})"
    assert watch.row("socket", pid=reader)["netns"] == row["name"]


@pytest.mark.parametrize("is_paused", [False, True], ids=["long_interval", "paused"])
def test_a_dead_namespace_is_not_kept_alive(lab, usetop, terminal, is_paused):
    there = lab.link()
    server = lab.start("deaf", "never_accept", FAR, PORT, 9, namespace=there)
    command = UsetopInLab(usetop, lab).command("-d", 600, "--screen", "network")
    dashboard = terminal(*command)
    dashboard.press("E")
    dashboard.wait_for(re.compile(r"Listeners +\d"))
    if is_paused:
        dashboard.press("p")
    for pid in (server, there.pid):
        os.kill(pid, signal.SIGKILL)
    wait_until(lambda: "near" not in lab.here.run("ip", "link"), "the veth to vanish")


def test_the_network_screen_has_containers_and_listeners(lab, usetop, terminal):
    there = lab.link()
    lab.here.run("ip", "netns", "attach", "shopfront", there.pid)
    lab.start("deaf", "never_accept", FAR, PORT, 76, namespace=there)
    lab.start("caller", "connect", FAR, PORT, 200)
    dashboard = terminal(*UsetopInLab(usetop, lab).command("-d", 0.2, "--screen", "network"))
    dashboard.resize(160, 60)
    dashboard.wait_for(re.compile(r"near .* shopfront"))
    dashboard.wait_for(re.compile(rf"{PORT} +77 +76 .*deaf +shopfront"))
    dashboard.press("J")
    dashboard.wait_for(re.compile(r"Links in containers +\d"))
    dashboard.press("/", "shopfront", "Enter")
    dashboard.wait_for(re.compile(r"shopfront +far "))
