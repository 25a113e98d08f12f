"""The limits that belong to the whole machine, or take long to reach, on fake machines."""

import pytest

from support.fake_findings import alarms, culprits, findings_over, roots_over
from support.fake_tasks import PAGE_BYTES

NEIGHBOURS = ("entries allocs destroys hash_grows lookups hits res_failed rcv_probes_mcast "
              "rcv_probes_ucast periodic_gc_runs forced_gc_runs unresolved_discards table_fulls\n")
SEGMENTS = "key shmid perms size cpid lpid nattch\n"


def sysctl(machine, **values):
    """In a name, __ stands for a slash."""
    for name, value in values.items():
        machine.files[f"proc/sys/{name.replace('__', '/')}"] = f"{value}\n"


def sockets(machine, orphans=0, time_waits=0, tcp_pages=0, udp_pages=0):
    machine.files["proc/net/sockstat"] = (
        f"sockets: used 9\nTCP: inuse 5 orphan {orphans} tw {time_waits} alloc 9 mem {tcp_pages}\n"
        f"UDP: inuse 2 mem {udp_pages}\n")


def set_limits(machine, process, **limits):
    lines = (f"Max {name.replace('_', ' '):22}{most:<21}{most:<21}\n"
             for name, most in limits.items())
    machine.files[f"proc/{process.pid}/limits"] = "".join(lines)


def neighbours(machine, entries, refusals=0):
    sysctl(machine, net__ipv4__neigh__default__gc_thresh3=1000)
    row = f"{entries:08x} " + "00000000 " * 11 + f"{refusals:08x}\n"
    machine.files["proc/net/stat/arp_cache"] = NEIGHBOURS + 2 * row


# Each sets `used` thousandths of its limit in use.
def tcp_memory(machine, used):
    sysctl(machine, net__ipv4__tcp_mem="750\t1000\t1500")
    sockets(machine, tcp_pages=used)


def udp_memory(machine, used):
    sysctl(machine, net__ipv4__udp_mem="500\t666\t1000")
    sockets(machine, udp_pages=used)


def orphans(machine, used):
    sysctl(machine, net__ipv4__tcp_max_orphans=1000)
    sockets(machine, orphans=used)


def aio(machine, used):
    sysctl(machine, **{"fs__aio-nr": used * 64, "fs__aio-max-nr": 64000})
    machine.add_process(200, "db")
    machine.files["proc/200/maps"] = f"0-{used * 64 * 64:x} rw-s 0 00:11 7 /[aio] (deleted)\n"


def terminals(machine, used):
    sysctl(machine, kernel__pty__nr=used // 20, kernel__pty__max=61, kernel__pty__reserve=10)
    machine.add_process(200, "shells")
    machine.links.update({f"proc/200/fd/{number}": "/dev/ptmx" for number in range(used // 20)})


def mounts(machine, used):
    sysctl(machine, **{"fs__mount-max": 1000})
    machine.files["proc/self/mounts"] = "none /mnt tmpfs rw 0 0\n" * used


def keys(machine, used):
    machine.files["proc/key-users"] = f" 4242:   9 9/9 {used}/1000 90/20000\n"


def segments(machine, used):
    sysctl(machine, kernel__shmmni=1000, kernel__shmall=2**64 - 2**24 - 1)
    machine.add_process(200, "db")
    machine.files["proc/sysvipc/shm"] = SEGMENTS + "-17 3 600 4096 200 1 0\n" * used


def semaphores(machine, used):
    sysctl(machine, kernel__sem="250\t1000\t32\t128")
    machine.files["proc/sysvipc/sem"] = f"key semid perms nsems\n-5 1 600 {used}\n"


def strict_overcommit(machine, used):
    sysctl(machine, vm__overcommit_memory=2)
    machine.meminfo.update(Committed_AS=used * 1024, CommitLimit=1000 * 1024)


def watches(machine, used):
    sysctl(machine, fs__inotify__max_user_watches=1000)
    for pid, name, count in ((200, "editor", used - 20), (300, "cron", 20)):
        machine.add_process(pid, name, uid=4242)
        machine.links[f"proc/{pid}/fd/3"] = "anon_inode:inotify"
        machine.files[f"proc/{pid}/fdinfo/3"] = "pos:\t0\n" + "inotify wd:1 ino:2\n" * count


def mappings(machine, used):
    sysctl(machine, vm__max_map_count=1000)
    machine.add_process(200, "search", virt_bytes=2000 * PAGE_BYTES)
    machine.files["proc/200/maps"] = "1000-2000 r--p 0 00:00 0\n" * used


def cpu_time(machine, used):
    job = machine.add_process(200, "job")
    job.main.stat["utime"] = used * 100
    job.main.schedstat["run_ns"] = used * 10**9
    set_limits(machine, job, cpu_time=1000)


def user_tasks(machine, used):
    set_limits(machine, machine.add_process(200, "app", uid=4242, threads=used // 50), processes=20)


CASES = [
    (tcp_memory, "limit.network", "net.ipv4.tcp_mem", []),
    (udp_memory, "limit.network", "net.ipv4.udp_mem", []),
    (orphans, "limit.network", "net.ipv4.tcp_max_orphans", []),
    (neighbours, "limit.network", "net.ipv4.neigh.default.gc_thresh3", []),
    (aio, "limit.other", "fs.aio-max-nr", ["db"]),
    (terminals, "limit.other", "kernel.pty.max", ["shells"]),
    (mounts, "limit.other", "fs.mount-max", []),
    (keys, "limit.other", "4242", []),
    (segments, "limit.ipc", "kernel.shmmni", ["db"]),
    (semaphores, "limit.ipc", "kernel.sem", []),
    (strict_overcommit, "limit.memory", "vm.overcommit_memory", []),
    (watches, "limit.inotify", "4242", ["editor"]),
    (mappings, "limit.mappings", "search (200)", ["search"]),
    (cpu_time, "limit.other", "job (200)", ["job"]),
    (user_tasks, "limit.pids", "4242", ["app"]),
]


@pytest.mark.parametrize("fill, identifier, subject, holders", CASES,
                         ids=[case[0].__name__ for case in CASES])
def test_a_limit_warns_when_it_is_near(usetop, make_machine, fill, identifier, subject, holders):
    near, roomy = make_machine(), make_machine()
    fill(near, 950)
    fill(roomy, 800)
    findings = findings_over(usetop, near, seconds=1)
    assert alarms(findings) == [(identifier, "warning", subject)]
    assert culprits(findings[0]) == holders
    assert findings_over(usetop, roomy, seconds=1) == []


def test_a_refusal_is_critical_though_the_count_has_fallen_again(usetop, machine):
    findings = findings_over(usetop, machine, lambda second: neighbours(machine, 300, 4 * second))
    assert [each["severity"] for each in findings] == ["critical"]
    assert "recent refusals 24" in findings[0]["evidence"]


def test_commitment_has_no_limit_unless_overcommit_is_strict(usetop, machine):
    strict_overcommit(machine, 1500)
    sysctl(machine, vm__overcommit_memory=0)
    assert findings_over(usetop, machine, seconds=1) == []


def test_a_full_time_wait_table_is_a_note(usetop, machine):
    sysctl(machine, net__ipv4__tcp_max_tw_buckets=1000)
    sockets(machine, time_waits=1000)
    assert [each["severity"] for each in findings_over(usetop, machine, seconds=1)] == ["note"]


def test_root_has_no_limit_on_tasks(usetop, machine):
    set_limits(machine, machine.add_process(200, "app", threads=19), processes=20)
    assert findings_over(usetop, machine, seconds=1) == []


def test_a_replay_tells_the_same(usetop, machine, tmp_path):
    watches(machine, 1000)
    usetop.run("record", *roots_over(machine), tmp_path / "rec")
    (report,) = usetop.json("check", "--format", "json", "--replay", tmp_path / "rec", status=2)
    assert [each["summary"] for each in report["finding"]] == [
        'User 4242 has run out of inotify watches, so programs are told "No space left on '
        'device": 1,000 of 1,000 are in use. The largest holder is editor (200).']


def test_the_table_has_the_older_limits_too(usetop, machine):
    rows = usetop.sample(*machine.sysroots(), "--tables", "limit")["limit"]
    assert ("fs.file-max", 1024, 800000) in [(row["setting"], row["used"], row["most"])
                                             for row in rows]
