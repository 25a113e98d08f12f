"""A fake machine in trouble, on which everything that has a name has a hostile one."""

import os
import re

from support.fake_machine import sysroot_arguments
from support.incident import calm, start_backup

# A formula, escape sequences, a C1 control, a direction override, quotes, markup and a bad byte.
# It has no space, slash or colon, which some kinds of name cannot hold.
TAIL = "\x1b[2J\x9b\u202e\"\\',<i>&\udcff"
ON_A_TERMINAL = "?[2J??\"\\',<i>&?"
AS_DATA = TAIL.replace("\udcff", "\ufffd")


def hostile(place):
    """The name that stands in that place."""
    return f"={place}{TAIL}"


def _escaped(text, pattern, form):
    return re.sub(pattern, lambda byte: form % ord(byte[0]), os.fsencode(text)).decode(
        "utf-8", "surrogateescape")


def _files():
    mount, device = (_escaped(hostile(place), rb"\\", b"\\%03o") for place in ("mount", "device"))
    message = _escaped(hostile("message"), rb"[^ -~]|\\", b"\\x%02x")
    cgroup = f"sys/fs/cgroup/{hostile('cgroup')}"
    return {
        "proc/sys/kernel/hostname": hostile("host"),
        "proc/self/mountinfo": f"20 1 8:0 / /{mount} rw - ext4 {device} ro\n"
                               "30 20 0:26 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw",
        "dev/kmsg": f"3,1,1002000000,-;{message}",
        "sys/fs/cgroup/cgroup.controllers": "pids",
        f"{cgroup}/cgroup.controllers": "pids",
        f"{cgroup}/cpu.stat": "usage_usec 5",
        f"{cgroup}/pids.current": 40,
        f"{cgroup}/pids.max": 40,
        "sys/block/dm-0/dm/name": hostile("volume"),
        "sys/class/hwmon/hwmon0/name": "chip",
        "sys/class/hwmon/hwmon0/temp1_input": 50000,
        "sys/class/hwmon/hwmon0/temp1_label": hostile("sensor"),
    }


def hostile_sysroots(machine):
    """Five seconds in which process 300 saturates a disk."""
    start_backup(calm(machine), hostile("task"))
    machine.processes[300].command = [hostile("command")]
    machine.processes[300].cgroup = "/" + hostile("cgroup")
    machine.add_disk("dm-0", 253, 0).grow(reads=1)
    machine.network.add_interface(hostile("net")).grow(rx_bytes=100, rx_packets=9, rx_errors=9)
    machine.interrupts["25"].description = "PCI-MSI 1-edge      " + hostile("irq")
    machine.interrupts["25"].grow(cpu0=100)
    machine.files.update({path: f"{text}\n" for path, text in _files().items()})
    roots = []
    for second in range(6):
        machine.files["sys/fs/ext4/sda/errors_count"] = f"{second}\n"
        roots.append(machine.snapshot())
        machine.advance()
    return sysroot_arguments(*roots)
