"""Thin links. A bigger user of a wide link stands by, and a service with little traffic suffers."""

from faults.lab import FAR, NEAR
from trial import bystanders, gauges
from trial.score import Truth

NETWORK = ("net.",)
CONTAINER = ("192.0.2.1", "192.0.2.2")
PORT = 8080
STREAMS = 16  # TCP keeps only a few packets of each in a queue on its own machine.


def narrow(stage, link):
    mbit = stage.dice.randint(6, 12)
    stage.shape(link, mbit)
    stage.prove(gauges.link_traffic(stage.here, link), least=0.9 * mbit)
    stage.prove(gauges.link_delay(stage.here, link), least=10)


def thin_link(stage):
    """Returns the namespace at its far end."""
    bystanders.big_talker(stage)
    there = stage.link()
    narrow(stage, "near")
    return there


def filled_by(stage, there, culprit):
    stage.stand_in(stage.start("peer", "read_udp", FAR, 7000, 10**6, namespace=there))
    victim = stage.start("service", "send_udp", FAR, 7000, 10)
    return Truth(NETWORK, [culprit], [victim], ("near",))


def thin_link_beside_a_wide_one(stage):
    there = thin_link(stage)
    return filled_by(stage, there, stage.run(*stage.iperf_server(there), "--parallel", STREAMS))


def upload_over_ipv6(stage):
    there = thin_link(stage)
    stage.here.run("ip", "address", "add", "2001:db8::1/64", "dev", "near", "nodad", needs="IPv6")
    there.run("ip", "address", "add", "2001:db8::2/64", "dev", "far", "nodad")
    client = stage.iperf_server(there, "2001:db8::2")
    return filled_by(stage, there, stage.run(*client, "--parallel", STREAMS))


def udp_flood_from_an_unconnected_socket(stage):
    there = thin_link(stage)
    return filled_by(stage, there, stage.act("metrics", "send_to_many", FAR, 9000, 3000))


def uploads_by_short_lived_commands(stage):
    there = thin_link(stage)
    stage.stand_in(stage.nginx(80, {}, namespace=there))
    upload = stage.folder / "upload"
    upload.write_bytes(bytes(40_000))
    post = f"curl --data-binary @{upload} http://{FAR}/upload"
    script = stage.run("sh", "-c", f"for _ in $(seq 8); do while {post}; do :; done & done; wait")
    return filled_by(stage, there, script)


def server_answers_short_connections(stage):
    """The clients are on another machine, and make a connection for each request."""
    there = thin_link(stage)
    server = stage.nginx(PORT, {"page": 8000})
    stage.stand_in(stage.run("wrk", "-t1", "-c24", "-d30", "-H", "Connection: close",
                             f"http://{NEAR}:{PORT}/page", namespace=there))
    stage.prove(gauges.network_counter(stage.here, "TcpPassiveOpens"), least=40)
    return filled_by(stage, there, server)


def container_fills_the_host_s_uplink(stage):
    """The host forwards its packets, and has no socket for them."""
    there = thin_link(stage)
    container = stage.link("veth0", CONTAINER)
    stage.here.run("sysctl", "net.ipv4.ip_forward=1")
    container.run("ip", "route", "add", "default", "via", CONTAINER[0])
    there.run("ip", "route", "add", "default", "via", NEAR)
    client = stage.run(*stage.iperf_server(there), "--parallel", 4, namespace=container)
    return filled_by(stage, there, client)


def shape_incoming(stage):
    """In the usual way, on an ifb device."""
    stage.here.run("ip", "link", "add", "near-in", "up", "type", "ifb", needs="ifb devices")
    stage.shell("tc qdisc add dev near ingress; tc filter add dev near ingress "
                "u32 match u32 0 0 action mirred egress redirect dev near-in")
    narrow(stage, "near-in")


def download_fills_a_link(stage):
    bystanders.big_talker(stage, "--reverse")
    there = stage.link()
    shape_incoming(stage)
    stage.stand_in(stage.nginx(PORT, {"image.iso": 16 << 20}, namespace=there))
    urls = [f"http://{FAR}:{PORT}/image.iso"] * STREAMS
    return filled_by(stage, there, stage.run("curl", "--parallel", "--parallel-immediate", *urls))


INCIDENTS = [
    thin_link_beside_a_wide_one, upload_over_ipv6, udp_flood_from_an_unconnected_socket,
    uploads_by_short_lived_commands, server_answers_short_connections,
    container_fills_the_host_s_uplink, download_fills_a_link,
]
