"""Other network namespaces on a fake machine: their tables, names, findings and recordings."""

import pytest

from support.fake_findings import alarms, findings_over, roots_over

OWN_INODE = 4026531840


@pytest.fixture
def add_network(machine):
    """add_network(pid, name, ...) adds a process in a namespace of its own, and returns that."""
    machine.links["proc/self/ns/net"] = machine.links["proc/1/ns/net"] = f"net:[{OWN_INODE}]"

    def add(pid, name, **attributes):
        machine.add_process(pid, name, **attributes)
        return machine.add_network_namespace(pid, OWN_INODE + pid)

    return add


def test_the_host_s_tables_leave_the_others_out(usetop, machine, add_network):
    web = add_network(200, "nginx")
    web.interfaces["eth0"].grow(rx_bytes=7000)
    web.snmp["Tcp"].grow(InSegs=70)
    machine.network.interfaces["eth0"].grow(rx_bytes=1000)
    machine.network.snmp["Tcp"].grow(InSegs=10)
    sample = usetop.sample(*machine.sysroots())
    assert {row["name"]: row["rx_bytes_per_s"] for row in sample["net"]} == {"eth0": 1000, "lo": 0}
    assert sample["system"]["net_rx_bytes_per_s"] == 1000
    assert sample["tcp"]["rx_segments_per_s"] == 10
    assert [(row["name"], row["namespace"], row["pid"], row["rx_segments_per_s"])
            for row in sample["netns"]] == [("nginx (200)", OWN_INODE + 200, 200, 70)]
    assert [(row["netns"], row["name"], row["rx_bytes_per_s"]) for row in sample["netns_link"]] == [
        ("nginx (200)", "eth0", 7000), ("nginx (200)", "lo", 0)]


def test_a_service_names_only_the_namespace_of_its_main_process(usetop, machine, add_network):
    add_network(200, "hostnamed", cgroup="/system.slice/systemd-hostnamed.service")
    machine.add_process(300, "cron", cgroup="/system.slice/cron.service")
    add_network(301, "job", ppid=300, cgroup="/system.slice/cron.service")
    sample = usetop.sample(*machine.sysroots())
    assert [(row["kind"], row["name"]) for row in sample["netns"]] == [
        ("service", "systemd-hostnamed.service"), ("process", "job (301)")]


def test_a_container_or_its_pod_gives_the_name(usetop, machine, add_network):
    pod = "1f0c2b9e_5d7a_4c11_9a3e_0b6f2d8c7e41"
    add_network(200, "nginx", cgroup=f"/system.slice/docker-{'ab' * 32}.scope")
    add_network(300, "pause",
                cgroup=f"/kubepods.slice/kubepods-pod{pod}.slice/cri-containerd-{'cd' * 32}.scope")
    sample = usetop.sample(*machine.sysroots())
    tasks = {row["pid"]: row for row in sample["process"]}
    assert [(row["kind"], row["name"]) for row in sample["netns"]] == [
        ("container", tasks[200]["container"]), ("pod", tasks[300]["pod"])]


def test_each_namespace_has_its_own_findings(usetop, machine, add_network):
    for network in (machine.network, add_network(200, "web"), add_network(300, "db")):
        network.netstat["TcpExt"].grow(ListenOverflows=50)
    add_network(400, "healthy").snmp["Tcp"].grow(InSegs=900, OutSegs=900)
    assert sorted(alarms(findings_over(usetop, machine))) == [
        ("tcp.listen_overflow", "warning", subject)
        for subject in ("a listener", "a listener in db (300)", "a listener in web (200)")]


def test_errors_on_a_link_in_a_container(usetop, machine, add_network):
    add_network(200, "web").interfaces["eth0"].grow(rx_packets=1000, rx_errors=40)
    (finding,) = findings_over(usetop, machine)
    assert (finding["id"], finding["subject"]) == ("net.errors", "eth0 in web (200)")
    assert finding["summary"].startswith("In the network namespace of web (200), eth0 has bad")
    assert "nsenter -n -t 200" in finding["next"]


@pytest.mark.parametrize("count, expected", [
    (65536, [("limit.conntrack", "critical", "nf_conntrack_max in proxy (200)")]),
    (30000, []),
])
def test_a_container_fills_its_own_conntrack_table(usetop, machine, add_network, count, expected):
    add_network(200, "proxy")
    machine.files.update({
        "proc/sys/net/netfilter/nf_conntrack_max": "65536\n",
        "proc/sys/net/netfilter/nf_conntrack_count": "40000\n",
        "proc/200/net/stat/nf_conntrack": "entries clashres\n" + 2 * f"{count:08x} 00000000\n",
    })
    assert alarms(findings_over(usetop, machine)) == expected


@pytest.mark.parametrize("subject, status", [
    ("eth0", 0), ("web*", 0), ("eth0 in web*", 0), ("eth1", 1), ("db*", 1),
])
def test_either_part_of_a_subject_can_be_ignored(usetop, machine, add_network, subject, status):
    add_network(200, "web").interfaces["eth0"].grow(rx_packets=1000, rx_errors=40)
    usetop.run("check", "--ignore", f"net.errors:{subject}", *roots_over(machine), status=status)


def test_it_is_recorded_and_exported(usetop, machine, add_network, tmp_path):
    add_network(200, "web").interfaces["eth0"].grow(rx_packets=1000, rx_errors=40)
    roots = roots_over(machine)
    tables = ("--tables", "netns,netns_link")
    usetop.run("record", *roots, tmp_path / "past.rec")
    assert (usetop.samples("--replay", tmp_path / "past.rec", *tables)
            == usetop.samples(*roots, *tables))
    replayed = usetop.json("check", "--replay", tmp_path / "past.rec", "--format", "json", status=1)
    assert alarms(replayed[0]["finding"]) == [("net.errors", "warning", "eth0 in web (200)")]
    labels = f'netns="web (200)",namespace="{OWN_INODE + 200}",name="eth0"'
    metrics = usetop.text("-b", "-n", 1, "--format", "openmetrics", *roots)
    assert f"usetop_netns_link_rx_errors_total{{{labels}}} 40" in metrics


def test_batch_text_lists_other_namespaces_only_where_there_are_any(usetop, machine, add_network):
    assert "netns" not in usetop.text("-b", "--screen", "network", *machine.sysroots())
    add_network(200, "web").interfaces["eth0"].grow(rx_bytes=7000)
    assert "web (200)  eth0" in usetop.text("-b", "--screen", "network", *machine.sysroots())


def test_a_process_that_moves_late_and_then_sleeps_is_found(usetop, machine, add_network):
    add_network(200, "web")
    mover = machine.add_process(300, "mover")
    machine.links["proc/300/ns/net"] = f"net:[{OWN_INODE}]"

    def move_once(second):
        mover.threads[0].use_cpu(user_pct=10 if second == 2 else 0)
        if second == 3:
            machine.add_network_namespace(300, OWN_INODE + 300)

    last = usetop.samples("--tables", "netns", *roots_over(machine, move_once, seconds=17))[-1]
    assert [row["pid"] for row in last["netns"]] == [200, 300]
