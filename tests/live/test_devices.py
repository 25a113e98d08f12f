"""Known loads on a loop device and in network namespaces of our own, on the running kernel."""

import json
import mmap
import os
import random
import subprocess
import sys

import pytest
from pytest import approx

from faults.lab import FAR, NEAR, Lab
from support.preload import preloading
from support.repeating import assert_measures
from support.strict_json import row
from support.watch import Watch

MIB = 1 << 20
HEADER_BYTES = 14 + 20 + 8  # Ethernet, IPv4 and UDP
SEND = """
import socket, sys
sender = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
for _ in range(int(sys.argv[2])):
    sender.sendto(bytes(1000), (sys.argv[1], 9))
"""


@pytest.fixture
def lab(public_path):
    with Lab(public_path, random.Random(0)) as opened:
        yield opened


def watch_network(lab, processes, usetop):
    command = lab.here.command(*usetop.command("--tables", "system,net,tcp"))
    return Watch(processes, command, seconds=0.5)


def quiet_link(lab):
    """A veth on which nothing is sent but what the test sends."""
    lab.here.run("sysctl", "-qe", "net.ipv6.conf.default.disable_ipv6=1")
    lab.link()
    # A neighbour that does not exist: nobody answers, and nobody has to ask for it.
    lab.here.run("ip", "neighbour", "replace", FAR, "lladdr", "02:00:00:00:00:99", "dev", "near")


def near(sample):
    return row(sample["net"], name="near")


@pytest.mark.needs_command("free")
def test_memory_agrees_with_free(each_usetop):
    def free():
        heading, figures = subprocess.check_output(
            ["free", "-wb"], env={**os.environ, "LC_ALL": "C"}, text=True).splitlines()[:2]
        return dict(zip(heading.split(), map(int, figures.split()[1:])))

    for _ in range(5):  # Other programs allocate meanwhile.
        memory = each_usetop.sample("-d", 0.1, "--tables", "memory")["memory"]
        theirs = free()
        if memory["zfs_cache_bytes"] is not None:
            del theirs["available"]
        del theirs["used"]  # Older releases of free define it otherwise.
        ours = {name: memory[f"{name}_bytes"] for name in theirs}
        if ours == approx(theirs, abs=32 * MIB):
            break
    assert ours == approx(theirs, abs=32 * MIB) and ours["total"] == theirs["total"]


def test_this_machine_needs_no_privileges(unprivileged_usetop):
    sample = unprivileged_usetop.sample("-d", 0.3, "--tables", "system,cpu,net,irq")
    assert sample["system"]["hostname"] == os.uname().nodename
    assert len(sample["cpu"]) == os.sysconf("SC_NPROCESSORS_ONLN")
    assert row(sample["net"], name="lo")["kind"] == "loopback"
    assert sum(source["count_per_s"] or 0 for source in sample["irq"]) > 0


@pytest.mark.needs_root
@pytest.mark.needs_command("iostat", "losetup")
def test_direct_writes_read_as_in_iostat(lab, usetop, processes):
    device = lab.loop_device(mib=16)

    def disk(sample):
        return row(sample["disk"], name=device.name)

    def iostat_written_bytes():
        report = json.loads(subprocess.check_output(["iostat", "-dk", "-o", "JSON", device.name]))
        return report["sysstat"]["hosts"][0]["statistics"][0]["disk"][0]["kB_wrtn"] * 1024

    def written():
        before = iostat_written_bytes()
        watch = Watch(processes, usetop.command("--tables", "disk"), seconds=0.5)
        with open(os.open(device, os.O_WRONLY | os.O_DIRECT), "wb", buffering=0) as file:
            for _ in range(128):
                file.write(mmap.mmap(-1, 65536))
        busy = watch.row("disk", lambda row: row["writes_per_s"] > 0, name=device.name)
        watch.catch_up()
        watch.until(lambda sample: disk(sample)["writes_per_s"] == 0)
        processes.end(watch.process)

        assert iostat_written_bytes() - before == 8 * MIB
        assert (busy["write_size_bytes"], busy["kind"]) == (65536, "loop")
        assert busy["backing_file"].startswith(str(lab.folder))
        return [watch.total("disk", rate, name=device.name)
                for rate in ("writes_per_s", "write_bytes_per_s")]

    # A total is off when a pause comes between a sample's start and its read of the table.
    assert_measures(written, approx([128, 8 * MIB], rel=0.1))


@pytest.mark.needs_root
@pytest.mark.needs_command("ip", "sysctl")
class TestNetwork:
    def test_a_containers_veth_makes_its_total(self, lab, each_usetop, processes):
        quiet_link(lab)

        def sent():
            watch = watch_network(lab, processes, each_usetop)
            lab.here.run(sys.executable, "-c", SEND, FAR, 500)
            lab.here.run(sys.executable, "-c", SEND, NEAR, 70)  # These go through loopback.
            watch.catch_up()
            watch.until(lambda sample: near(sample)["tx_packets_per_s"] == 0)
            processes.end(watch.process)

            sent_bytes = watch.total("net", "tx_bytes_per_s", name="near")
            assert watch.total("system", "net_tx_bytes_per_s") == sent_bytes
            assert (near(watch.first)["kind"], near(watch.first)["busy_pct"]) == ("veth", None)
            return [sent_bytes, watch.total("tcp", "udp_tx_datagrams_per_s"),
                    watch.total("tcp", "udp_no_port_per_s")]

        # A total is off when a pause comes between a sample's start and its read of the table.
        assert_measures(sent, approx([500 * (1000 + HEADER_BYTES), 570, 70], rel=0.1))

    @pytest.mark.needs_command("tc")
    def test_a_qdiscs_drops(self, lab, usetop, processes):
        quiet_link(lab)
        lab.here.run("tc", "qdisc", "add", "dev", "near", "root", "pfifo", "limit", 0,
                     needs="pfifo")
        watch = watch_network(lab, processes, usetop)
        lab.here.run(sys.executable, "-c", SEND, FAR, 300)
        watch.until(lambda _: sum(near(each)["drops"] for each in watch.seen) >= 300)

        assert sum(near(each)["drops"] for each in watch.seen) == 300
        assert {near(each)["tx_drops_per_s"] for each in watch.seen} == {0}
        assert near(watch.first)["qdisc"] == "pfifo"

    def test_links_come_go_and_are_renamed(self, lab, usetop, processes):
        def shows(*names):
            return lambda sample: {link["name"] for link in sample["net"]} >= set(names)

        watch = watch_network(lab, processes, usetop)
        lab.here.run("ip", "link", "add", "one", "type", "veth", "peer", "two", needs="veth")
        index = row(watch.until(shows("one", "two"))[-1]["net"], name="one")["index"]
        lab.here.run("ip", "link", "set", "one", "name", "uno", "mtu", 900)
        watch.until(shows("uno"))
        renamed = row(watch.until(shows("uno"))[-1]["net"], index=index)
        assert (renamed["mtu_bytes"], renamed["rx_bytes_per_s"]) == (900, 0)
        lab.here.run("ip", "link", "delete", "uno")
        watch.until(lambda sample: not shows("two")(sample))

    def test_more_new_links_than_notifications_can_hold(self, lab, usetop, processes):
        watch = watch_network(lab, processes, usetop)
        lab.here.run("ip", "link", "add", "type", "veth", needs="veth")
        script = lab.folder / "links"
        script.write_text("link add type veth\n" * 149)
        lab.here.run("ip", "-batch", script)
        watch.until(lambda sample: sum(link["kind"] == "veth" for link in sample["net"]) == 300)


@pytest.mark.needs_command("cc")
def test_a_slow_driver_holds_up_no_sample_and_its_speed_comes_later(usetop, processes, tmp_path):
    gate = tmp_path / "gate"
    command = ["env", f"DRIVER_GATE={gate}", *preloading("slow_driver", tmp_path),
               *usetop.command("--tables", "net")]
    watch = Watch(processes, command, seconds=0.1)
    cards = [link["name"] for link in watch.first["net"] if link["kind"] == "device" and link["up"]]
    if not cards:
        pytest.skip("there is no network card")
    for _ in range(5):
        card = row(watch.next()["net"], name=cards[0])
        assert card["speed_bytes_per_s"] is None and card["rx_bytes_per_s"] is not None
    gate.touch()
    card = watch.row("net", lambda link: link["speed_bytes_per_s"], name=cards[0])
    assert card["speed_bytes_per_s"] == 2500e6 / 8
