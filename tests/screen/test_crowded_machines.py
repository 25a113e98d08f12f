"""Thousands of interfaces or mounts leave the screens legible."""

import re

from support.fake_machine import sysroot_arguments

NOTHING_IN_SYSFS = dict.fromkeys(["ifindex", "speed", "duplex", "operstate", "type", "mtu"])


def test_the_busiest_of_thousands_of_interfaces_comes_first(terminal, usetop, machine):
    for number in range(3000):
        machine.network.add_interface(f"veth{number}", **NOTHING_IN_SYSFS).update(rx_packets=1)
    machine.network.interfaces["veth2345"].grow(rx_bytes=5 << 20, rx_packets=100)
    dashboard = terminal(*usetop.command("--screen", "network", *machine.sysroots()))
    dashboard.wait_for(re.compile(r"LINK .*\n veth2345 .* 5\.0M"))
    dashboard.wait_for(re.compile(r" of 3,000(.|\n)* init "))


def test_the_failing_one_of_thousands_of_mounts_is_named(terminal, usetop, machine):
    machine.files["proc/self/mountinfo"] = "20 1 8:0 / /zzz rw - ext4 /dev/sda rw\n" + "".join(
        f"{100 + number} 1 0:{100 + number} / /run/pod{number} rw - tmpfs tmpfs rw\n"
        for number in range(5000)
    )
    roots = []
    for errors in range(4):
        machine.files["sys/fs/ext4/sda/errors_count"] = f"{errors}\n"
        roots.append(machine.snapshot())
        machine.advance()
    arguments = sysroot_arguments(*roots)
    assert len(usetop.sample("--tables", "filesystem", *arguments)["filesystem"]) == 5001
    dashboard = terminal(*usetop.command("--screen", "disk", *arguments))
    dashboard.wait_for(re.compile(r"on /zzz meets errors(.|\n)* init "))


def test_a_step_remembers_its_whole_time_among_a_thousand_busy_links(terminal, usetop, machine):
    for number in range(1000):
        machine.network.add_interface(f"veth{number}", **NOTHING_IN_SYSFS).grow(rx_packets=1)
    machine.network.interfaces["veth345"].grow(rx_bytes=5 << 20, rx_packets=100)
    dashboard = terminal(*usetop.command("--screen", "60s", *machine.sysroots(12)), columns=120)
    text = dashboard.wait_for("THE LAST 12 s")
    assert re.search(r"sar -n DEV .* veth345 in 5\.0 MiB/s", text), text
    assert " last " not in text, text
