"""The flow table, on traffic between network namespaces of the test's own."""

import os
import re
import signal
from pathlib import Path

import pytest

from faults.lab import FAR, NEAR, Lab
from support import probes, strict_json
from support.attached import descriptors
from support.samples import only_row, rows
from support.talker import Talker
from support.waiting import wait_until
from support.watch import Watch

pytestmark = [pytest.mark.needs_root, pytest.mark.needs_command("ip", "unshare", "nsenter")]
MIB = 1 << 20
FIELDS = ("--tables", "flow", "--fields", ",".join(f"flow.{name}" for name in """pid ppid name
    protocol interface peer namespace other_end via rx_bytes tx_bytes""".split()))
UDP_HEADER_BYTES = {"127.0.0.1": 28, "::1": 48}
HOSTS = ["127.0.0.1", pytest.param("::1", marks=pytest.mark.needs_path("/proc/net/if_inet6"))]


class Flows(Watch):
    def __init__(self, processes, command, seconds=0.05):
        super().__init__(processes, [*command, *FIELDS], seconds)

    def rows(self, **wanted):
        """Of all samples up to now."""
        self.catch_up()
        return [row for sample in self.seen for row in rows(sample, "flow", **wanted)]

    def sent(self, **wanted):
        return sum(row["tx_bytes"] for row in self.rows(**wanted))

    def received(self, **wanted):
        return sum(row["rx_bytes"] for row in self.rows(**wanted))


def with_headers(data_bytes):
    return pytest.approx(data_bytes * 1.025, rel=0.025)


def endpoint(host, port):
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def family(host):
    return "AF_INET6" if ":" in host else "AF_INET"


@pytest.fixture(scope="module", autouse=True)
def needs_bpf(usetop):
    probes.require_bpf(usetop)


@pytest.fixture
def lab(tmp_path):
    with Lab(tmp_path, None) as lab:
        yield lab


@pytest.fixture
def talker(processes, lab):
    return Talker(processes, lab.here)


@pytest.fixture
def trace(usetop, processes, lab):
    """trace(*before) starts usetop in the lab, through the command `before`."""
    return lambda *before, **options: Flows(
        processes, lab.here.command(*before, *usetop.command()), **options)


@pytest.mark.parametrize("host", HOSTS)
def test_tcp(trace, talker, host):
    flows = trace()
    talker.do(f"listener = create_server(('{host}', 80), family={family(host)})")
    server = talker.spawn("drain(listener.accept()[0])")
    talker.do(f"with create_connection(('{host}', 80)) as client: client.sendall(bytes({4 * MIB}))")
    talker.finish(server)
    assert flows.sent(pid=talker.pid, protocol="tcp", interface="lo", namespace=0,
                      peer=endpoint(host, 80)) == with_headers(4 * MIB)
    assert flows.received(pid=server, ppid=talker.pid) == with_headers(4 * MIB)
    assert flows.received(pid=talker.pid) < MIB / 10


@pytest.mark.parametrize("host", HOSTS)
def test_udp_with_and_without_a_connection(trace, talker, host):
    talker.do(f"sinks = [socket({family(host)}, SOCK_DGRAM) for _ in range(3)]")
    talker.do(f"for port, sink in enumerate(sinks, 71): sink.bind(('{host}', port))")
    flows = trace()
    loose = talker.spawn(f"[sinks[2].sendto(bytes(1000), ('{host}', 71 + n % 2)) "
                         "for n in range(400)]")
    tied = talker.spawn(f"[s.connect(('{host}', 71)) or [s.send(bytes(500)) for _ in range(300)] "
                        f"for s in [socket({family(host)}, SOCK_DGRAM)]]")
    talker.finish(loose)
    talker.finish(tied)
    header = UDP_HEADER_BYTES[host]
    for port in (71, 72):
        assert flows.sent(pid=loose, protocol="udp", peer=endpoint(host, port)) == 200 * (
            1000 + header)
    assert flows.sent(pid=tied, peer=endpoint(host, 71)) == 300 * (500 + header)
    # Nobody reads them, and most find the buffer full.
    assert flows.received(pid=talker.pid, peer=endpoint(host, 73)) == 400 * (1000 + header)


def test_a_process_has_its_name_after_an_exec(trace, lab):
    flows = trace(seconds=0.3)
    lab.here.run("bash", "-c", "exec >/dev/udp/127.0.0.1/9; echo; exec >/dev/udp/127.0.0.1/9; "
                 "exec head -c 972 /dev/zero")
    assert flows.sent(name="head", peer="127.0.0.1:9", namespace=0) >= 1000


def test_an_inherited_udp_socket_goes_to_its_reader(trace, talker):
    flows = trace()
    talker.do("sink = socket(AF_INET, SOCK_DGRAM); sink.bind(('127.0.0.1', 53))")
    talker.do("source = socket(AF_INET, SOCK_DGRAM); source.connect(('127.0.0.1', 53))")
    reader = talker.spawn("[sink.sendto(b'', sink.recvfrom(999)[1]) for _ in range(100)]")
    talker.do("for _ in range(100): source.send(bytes(972)); source.recv(1)")
    assert flows.received(pid=reader) >= 99 * 1000


def test_a_socket_that_connects_after_refusals(trace, talker):
    talker.do("listener = create_server(('127.0.0.1', 80))")
    flows = trace()
    talker.do("def retry(c): c.connect_ex(('127.0.0.1', 81)); c.connect(('127.0.0.1', 80))")
    talker.do("for _ in range(12): c = socket(); retry(c); move(c, listener.accept()[0], 1 << 16)")
    assert flows.sent(pid=talker.pid, peer="127.0.0.1:80") == with_headers(12 << 16)


def test_short_connections_go_to_the_workers_that_read_them(trace, talker):
    talker.do("listener = create_server(('127.0.0.1', 80))")
    flows = trace()
    talker.do("def ask(): c = create_connection(('127.0.0.1', 80)); c.sendall(bytes(30000))")
    talker.do("def serve(): c = listener.accept()[0]; os.waitpid(spawn(lambda: drain(c)), 0)")
    talker.do("for _ in range(40): os.waitpid(spawn(ask), 0); serve()")
    assert flows.sent(ppid=talker.pid, peer="127.0.0.1:80") == with_headers(40 * 30000)
    assert flows.received(ppid=talker.pid) == with_headers(40 * 30000)
    assert len({row["pid"] for row in flows.rows(ppid=talker.pid)}) == 80
    assert flows.received(pid=talker.pid) < 40 * 200


def test_what_nobody_reads_goes_to_the_listener(trace, talker):
    talker.do("listener = create_server(('127.0.0.1', 80))")
    flows = trace()
    talker.do("def ask(): c = create_connection(('127.0.0.1', 80)); c.sendall(bytes(30000)); "
              "c.setsockopt(SOL_SOCKET, SO_LINGER, bytes([1, 0, 0, 1, 0, 0, 0, 0]))")
    talker.finish(talker.spawn("ask()"))
    assert flows.received(pid=talker.pid) == with_headers(30000)


def test_old_and_passed_sockets_with_sendfile_and_splice(trace, talker, tmp_path):
    (tmp_path / "data").write_bytes(bytes(4 * MIB))
    talker.do("mail, box = socketpair(); null = os.open('/dev/null', os.O_WRONLY)")
    talker.do("def splice_all(sink):\\n out, into = os.pipe()\\n"
              " while count := os.splice(sink, into, 1 << 16): os.splice(out, null, count)"
              .join(("exec('", "')")))
    reader = talker.spawn("splice_all(recv_fds(box, 1, 1)[1][0])")
    talker.do("source, sink = pair()")
    flows = trace()
    talker.do("move(source, sink, 4096); send_fds(mail, [b'.'], [sink.fileno()])")
    writer = talker.spawn(f"source.sendfile(open('{tmp_path}/data', 'rb'))")
    talker.finish(writer)
    talker.do("source.close()")
    talker.finish(reader)
    assert flows.sent(pid=writer) == with_headers(4 * MIB)
    # Until its first read, the socket is still its last reader's.
    assert flows.received(pid=reader) + flows.received(pid=talker.pid) == with_headers(4 * MIB)
    assert flows.received(pid=reader) > 3.7 * MIB


def test_a_write_that_blocks_since_before_tracing(trace, talker):
    talker.do("source, sink = pair(); source.setsockopt(SOL_SOCKET, SO_SNDBUF, 1 << 20)")
    writer = talker.spawn(f"source.sendall(bytes({64 * MIB}))")
    talker.spawn("time.sleep(60)")  # It holds the socket too.
    wait_until(lambda: Path(f"/proc/{writer}/wchan").read_text().startswith(("wait_woken", "sk_")))
    flows = trace()
    port = talker.do("answer = sink.getsockname()[1]; sink.recv(1 << 18, MSG_WAITALL)")
    flows.row("flow", lambda row: row["tx_bytes"] > 10000, peer=f"127.0.0.1:{port}")
    assert {row["pid"] for row in flows.rows(peer=f"127.0.0.1:{port}", namespace=0)} == {writer}


def test_thousands_of_ports_and_addresses_are_folded_and_add_up(trace, talker):
    talker.do("source = socket(AF_INET, SOCK_DGRAM)")
    flows = trace(seconds=0.3)
    talker.do("for n in range(20000): source.sendto(bytes(72), ('127.0.0.1', 1 + n))")
    talker.do("for n in range(20000): source.sendto(bytes(72), (f'127.1.{n >> 8}.{n & 255}', 9))")
    assert flows.sent(pid=talker.pid) == pytest.approx(40000 * 100, abs=1000)
    assert flows.sent(pid=talker.pid, peer="127.0.0.1:*") > 0
    assert flows.sent(pid=talker.pid, peer="*:*") > 0
    assert max(len(rows(sample, "flow", pid=talker.pid)) for sample in flows.seen) < 250


@pytest.mark.needs_command("tc")
def test_what_a_shaper_drops_counts_for_udp_and_not_for_tcp(trace, processes, lab, talker):
    far = Talker(processes, lab.link())
    lab.here.run(*"tc qdisc add dev near root tbf rate 8mbit burst 16k limit 16k".split(),
                 needs="tbf")
    far.do(f"listener = create_server(('{FAR}', 80))")
    server = far.spawn("drain(listener.accept()[0])")
    flows = trace()
    talker.do(f"with create_connection(('{FAR}', 80)) as c: c.sendall(bytes(300000))")
    far.finish(server)
    talker.do("source = socket(AF_INET, SOCK_DGRAM)")
    talker.do(f"for _ in range(3000): source.sendto(bytes(972), ('{FAR}', 9))")
    assert int(re.search(r"dropped (\d+)", lab.here.run("tc", "-s", "qdisc", "show", "dev",
                                                        "near"))[1]) > 0
    assert flows.sent(pid=talker.pid, protocol="tcp") == with_headers(300000)
    assert flows.sent(pid=talker.pid, protocol="udp", interface="near") == 3000 * 1000


def test_a_container_is_found_on_its_veth_and_on_the_uplink(trace, processes, lab):
    container, world = lab.link(), type(lab.here)(processes)
    lab.here.run("ip", "link", "add", "uplink", "type", "veth", "peer", "name", "world", "netns",
                 world.pid)
    lab.here.run("sh", "-ec", "ip address add 198.51.100.1/24 dev uplink; ip link set uplink up; "
                 "echo 1 >/proc/sys/net/ipv4/ip_forward")
    world.run("sh", "-ec", "ip address add 198.51.100.2/24 dev world; ip link set world up; "
              "ip route add default via 198.51.100.1")
    container.run("ip", "route", "add", "default", "via", NEAR)
    inside, outside = Talker(processes, container), Talker(processes, world)
    outside.do("listener = create_server(('198.51.100.2', 80))")
    server = outside.spawn("drain(listener.accept()[0])")
    flows = trace()
    inside.do(f"with create_connection(('198.51.100.2', 80)) as c: c.sendall(bytes({MIB}))")
    inside.do(f"socket(AF_INET, SOCK_DGRAM).sendto(bytes(72), ('{NEAR}', 9))")
    outside.finish(server)
    own = {"pid": inside.pid, "interface": "far", "other_end": "near",
           "namespace": os.stat(f"/proc/{container.pid}/ns/net").st_ino}
    assert flows.sent(**own, peer="198.51.100.2:80") == with_headers(MIB)
    assert flows.rows(**own, peer="198.51.100.2:80")[-1]["via"] == "uplink"
    assert flows.sent(**own, peer=f"{NEAR}:9", via=None) == 100


def test_a_pid_namespace_has_its_own_numbers(trace, processes, lab, talker):
    talker.do("sink = socket(AF_INET, SOCK_DGRAM); sink.bind(('127.0.0.1', 53))")
    flows = trace("unshare", "--pid", "--fork", "--mount-proc")
    (first,) = Path(f"/proc/{flows.process.pid}/task/{flows.process.pid}/children").read_text(
        ).split()
    sender = processes.start("nsenter", "--target", first, "--pid", "--net", "bash", "-c",
                             "echo $$; echo -n four >/dev/udp/127.0.0.1/53")
    assert flows.sent(pid=int(sender.communicate()[0]), name="bash", peer="127.0.0.1:53") == 32
    assert flows.received(pid=None, name=None, namespace=0) == 32


def test_without_a_mount_of_cgroup2(trace, talker):
    if Path("/proc/self/cgroup").read_text().splitlines()[-1] != "0::/":
        pytest.skip("needs to run in the root cgroup")
    flows = trace("unshare", "--pid", "--fork", "--mount-proc", "sh", "-c",
                  'mount -t tmpfs none /sys/fs/cgroup && exec "$@"', "-")
    talker.do("socket(AF_INET, SOCK_DGRAM).sendto(bytes(72), ('127.0.0.1', 9))")
    assert flows.sent(namespace=0, peer="127.0.0.1:9") == 100


def test_it_never_makes_the_first_mount_of_cgroup2(usetop, lab, talker, tmp_path):
    (tmp_path / "cgroup").write_text("1:cpu:/\n")
    hide = f'mount -t tmpfs none /sys/fs/cgroup && mount --bind {tmp_path}/cgroup /proc/1/cgroup'
    command = usetop.command("-b", "-n", 1, "-d", 0.1, "--format", "json", "--tables",
                             "flow,collector")
    output = lab.here.run("unshare", "--pid", "--fork", "--mount-proc", "sh", "-c",
                          f'{hide} && exec "$@"', "-", *command)
    collector = only_row(strict_json.parse(output), "collector", name="flow")
    assert "cgroup2 has never been mounted" in collector["reason"]


def test_metrics_tell_protocols_and_namespaces_apart(usetop, lab, talker):
    def exported():
        return lab.here.run(*usetop.command("-b", "-n", 1, "-d", 0.3, "--format", "openmetrics",
                                            "--tables", "flow"))

    lab.start("sender", "send_udp", "127.0.0.1", 9, 100)
    wait_until(lambda: 'name="sender",protocol="udp",namespace="0",interface="lo"' in exported(),
               "the flow")


def test_a_recording_has_the_flows(usetop, processes, lab, talker, tmp_path):
    path = tmp_path / "flows.usetop"
    command = usetop.command("record", "-d", 0.1, "--tables", "flow", path)
    recorder = processes.start(*lab.here.command(*command))
    talker.do("source = socket(AF_INET, SOCK_DGRAM)")

    def replayed():
        talker.do("source.sendto(bytes(72), ('127.0.0.1', 9))")
        return f'"pid":{talker.pid},' in usetop.text("-b", "--format", "json", "--replay", path,
                                                     *FIELDS, status=None)

    wait_until(replayed, "a flow in the recording")
    recorder.send_signal(signal.SIGTERM)
    recorder.wait()
    found = [row for sample in usetop.samples("--replay", path, *FIELDS)
             for row in rows(sample, "flow", pid=talker.pid)]
    assert {(row["peer"], row["interface"], row["tx_bytes"] % 100) for row in found} == {
        ("127.0.0.1:9", "lo", 0)}


@pytest.mark.needs_command("bpftool")
def test_nothing_stays_in_the_kernel_when_usetop_is_killed(trace, processes):
    flows = trace()
    pid = flows.process.pid
    facts = "".join(Path(f"/proc/{pid}/fdinfo/{number}").read_text()
                    for number, target in descriptors(pid).items() if "bpf" in target)
    programs = set(re.findall(r"prog_id:\s*(\d+)", facts))
    assert len(programs) >= 5
    flows.process.kill()
    wait_until(lambda: not programs & set(re.findall(
        r"^(\d+):", processes.start("bpftool", "prog").communicate()[0].decode(), re.MULTILINE)))


def test_without_privileges_the_table_is_absent(unprivileged_usetop):
    sample = unprivileged_usetop.sample("-d", 0.05, "--tables", "flow,collector")
    assert not sample["flow"]
    collector = only_row(sample, "collector", name="flow")
    assert "needs root" in collector["reason"] and collector["advice"] == "run as root"
