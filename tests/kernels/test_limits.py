"""Limits that hold for the whole machine, and the traces of refusals and connects."""

from kernels.test_faults import diagnose


def sysctl(guest, name, value):
    path = f"/proc/sys/{name}"
    old = " ".join(guest.run(f"cat {path}").split())
    guest.run(f"echo {value} >{path}", undo=f"echo {old} >{path}")


def victims(finding):
    return [victim["pid"] for victim in finding["victims"]]


def test_connects_that_are_refused(guest):
    guest.run("ip link set lo up", undo="ip link set lo down")
    pid = guest.start("sh -c 'while :; do nc 127.0.0.1 7000 </dev/null; sleep 0.2; done'")
    finding = diagnose(guest, "tcp.connect_failed", "127.0.0.1:7000", after=("task.crashing",))
    assert pid in victims(finding)


def test_tcp_memory_that_nobody_reads(guest):
    guest.run("ip link set lo up", undo="ip link set lo down")
    sysctl(guest, "net/ipv4/tcp_mem", "8 16 4096")
    guest.start("nc -l -p 7001 -e sleep 100")
    guest.run("until netstat -ltn | grep -q :7001; do sleep 0.1; done")
    guest.start("nc 127.0.0.1 7001 -e cat /dev/zero")
    findings = guest.usetop("check", "-t", 3, "--tables", "finding")["finding"]
    (finding,) = [each for each in findings if each["subject"] == "net.ipv4.tcp_mem"]
    assert finding["culprits"][0]["name"] in ("cat", "sleep")


def test_terminals_that_run_out(guest):
    guest.run("mkdir -p /dev/pts && mount -t devpts devpts /dev/pts", undo="umount -l /dev/pts")
    sysctl(guest, "kernel/pty/reserve", 0)
    sysctl(guest, "kernel/pty/max", 7)
    opens = " ".join(f"{number}<>/dev/ptmx" for number in range(3, 9))
    holder = guest.start(f"sh -c 'exec sleep 100 {opens}'")
    guest.run("until test $(cat /proc/sys/kernel/pty/nr) = 6; do sleep 0.1; done")
    guest.start("sh -c 'while :; do true </dev/ptmx; sleep 0.2; done'")
    assert victims(diagnose(guest, "limit.other", "kernel.pty.max", holder))
