"""The flow table on older kernels. The guest's only links are those that a test makes."""

import pytest

from kernels.guest import CGROUPS, Watch, usetop_line
from support import strict_json
from support.samples import only_row, rows

MIB = 1 << 20
SEE_UDP_READS = ["6.12"]
FIELDS = ("--tables", "flow,collector", "--fields", ",".join(f"flow.{name}" for name in """pid name
    protocol interface peer other_end via rx_bytes tx_bytes""".split()))


def total(watch, field, **wanted):
    return sum(row[field] for sample in watch.samples for row in rows(sample, "flow", **wanted))


def serve(guest, enter=""):
    """The pid of an iperf3 that listens."""
    pid = guest.start(f"{enter} iperf3 -s")
    guest.until(lambda: ":1451 " in guest.run(f"cat /proc/{pid}/net/tcp6"), "iperf3 to listen")
    return pid


def send(guest, options, enter=""):
    """The pid of an iperf3 that has sent 2 MiB."""
    return int(guest.run(f"sh -c 'echo $$; exec {enter} iperf3 -n 2M {options} >/dev/null'"))


def namespace(guest, link, network):
    """The command that enters a new namespace, which has host 2 of 10.0.NETWORK.0 behind `link`."""
    pid = guest.start("unshare -n sleep 600")
    enter = f"nsenter -t {pid} -n"
    guest.until(lambda: guest.run(f"cat /proc/{pid}/comm") == "sleep\n", "the namespace")
    guest.run(f"ip link add {link} type veth && ip link set veth0 netns {pid} && "
              f"ip address add 10.0.{network}.1/24 dev {link} && ip link set {link} up",
              undo=f"ip link delete {link} || true")
    guest.run(f"{enter} sh -ec 'ip address add 10.0.{network}.2/24 dev veth0; "
              f"ip link set veth0 up; ip route add default via 10.0.{network}.1'")
    return enter


@pytest.fixture(autouse=True)
def loopback(guest):
    guest.run("ip link set lo up")


def test_udp_over_ipv6(guest):
    server = serve(guest)
    watch = Watch(guest, *FIELDS)
    client = send(guest, "-c ::1 -u -b 50M -l 8K")
    watch.catch_up()
    about = pytest.approx(2 * MIB, rel=0.05)
    assert total(watch, "tx_bytes", pid=client, protocol="udp", peer="[::1]:5201") == about
    assert total(watch, "rx_bytes", pid=server, protocol="udp", name="iperf3") == about
    reason = only_row(watch.samples[-1], "collector", name="flow")["reason"]
    assert reason is None if guest.series in SEE_UDP_READS else "sock_recv_length" in reason


def test_tcp_from_a_container_through_a_router(guest):
    inside, outside = namespace(guest, "near", 1), namespace(guest, "uplink", 2)
    guest.run("echo 1 >/proc/sys/net/ipv4/ip_forward")
    server = guest.start(f"{outside} nc -l -p 80 -e dd of=/dev/null")
    guest.until(lambda: ":0050 " in guest.run(f"cat /proc/{server}/net/tcp6"), "nc to listen")
    watch = Watch(guest, *FIELDS)
    guest.run(f"{inside} nc 10.0.2.2 80 -e dd if=/dev/zero bs=64k count=32")
    guest.until(lambda: guest.attempt(f"test -e /proc/{server}/fd/0")[1] != 0, "dd to end")
    watch.catch_up()
    about = pytest.approx(2 * MIB, rel=0.05)
    sent = {"name": "dd", "interface": "veth0", "other_end": "near", "peer": "10.0.2.2:80"}
    assert total(watch, "tx_bytes", **sent) == about
    assert total(watch, "tx_bytes", **sent, via="uplink") > 0
    assert total(watch, "rx_bytes", pid=server, other_end="uplink") == about


def test_a_mount_of_its_own_leaves_the_options_of_cgroup2_alone(guest):
    guest.run(f"mount -o remount,nsdelegate {CGROUPS}")
    line = usetop_line("-b", "-n", 1, "-d", 0.1, "--format", "json", "--tables", "flow,collector")
    output = guest.run(f"unshare -pf --mount-proc sh -c 'umount {CGROUPS} && {line}'")
    collector = only_row(strict_json.parse(output), "collector", name="flow")
    assert collector["state"] == ("ok" if guest.series in SEE_UDP_READS else "partial")
    assert "nsdelegate" in guest.run("grep cgroup2 /proc/mounts")
