"""Troubles of disks and filesystems, and their harmless look-alikes, from sysroots."""

import pytest

from support.fake_machine import sysroot_arguments

KIB, MIB = 1 << 10, 1 << 20
V2_MOUNT = "30 1 0:26 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw\n"


def findings(usetop, roots):
    return usetop.json("check", "--format", "json", *roots, status=None)[0]["finding"]


def check(usetop, machine):
    return findings(usetop, machine.sysroots(3))


def alarms(found):
    return [(each["id"], each["severity"], each["subject"]) for each in found
            if each["severity"] != "note"]


def culprits(found):
    return [culprit["name"] for each in found for culprit in each["culprits"]]


def load(disk, requests=500, queue=20, read_mib=0, write_mib=0):
    way = "read" if read_mib else "write"
    disk.grow(busy_ms=1000, queue_ms=1000 * queue, read_sectors=read_mib * 2048,
              write_sectors=write_mib * 2048, **{f"{way}s": requests, f"{way}_ms": 1000 * queue})


def stack(machine, name, major, minor, *members):
    for member in members:
        machine.links[f"sys/block/{name}/slaves/{member}"] = f"../../{member}"
    return machine.add_disk(name, major, minor)


def writer(machine, pid, name, mib, state="S"):
    main = machine.add_process(pid, name).main
    main.io.grow(write_bytes=mib * MIB)
    main.use_cpu(user_pct=1)
    main.state = state


@pytest.mark.parametrize("busy_ms", [1000, 0], ids=["counted as busy", "counts stand still"])
def test_a_hung_disk_comes_first_among_many_busy_ones(usetop, machine, busy_ms):
    for number in range(12):
        load(machine.add_disk(f"nvme{number}n1", 259, number), write_mib=50)
    machine.disks["sda"].grow(busy_ms=busy_ms)
    machine.disks["sda"]["in_flight"] = 1
    found = alarms(check(usetop, machine))
    assert found[0] == ("disk.saturated", "critical", "sda") and len(found) == 13


def test_an_array_that_keeps_up_hides_no_hung_member(usetop, machine):
    load(stack(machine, "md0", 9, 0, "sda", "sdb"), requests=9000, queue=1, read_mib=90)
    load(machine.add_disk("sdb", 8, 16), requests=9000, queue=1, read_mib=90)
    machine.disks["sda"].grow(busy_ms=1000)
    machine.disks["sda"]["in_flight"] = 3
    writer(machine, 200, "victim", 0, state="D")
    found = check(usetop, machine)
    assert alarms(found) == [("disk.saturated", "critical", "sda")] and not culprits(found)


@pytest.mark.parametrize("requests, queue, stall_pct, is_saturated", [
    (50_000, 4.5, 0, False), (50_000, 4.5, None, False), (50_000, 4.5, 10, False),
    (400_000, 128, 0, False), (400_000, 128, None, False), (2000, 5, 0, False),
    (50_000, 4.5, 60, True), (2000, 8, 20, True), (2000, 8, None, True), (2000, 30, 0, True),
])
def test_a_queue_is_trouble_only_if_somebody_suffers(usetop, machine, requests, queue, stall_pct,
                                                     is_saturated):
    load(machine.disks["sda"], requests, queue, read_mib=200)
    if stall_pct is None:
        machine.pressure.clear()
    else:
        machine.pressure["io"].grow(some=stall_pct * 10_000)
    assert alarms(check(usetop, machine)) == [("disk.saturated", "warning", "sda")] * is_saturated


def test_a_slow_disk_s_pressure_is_not_held_against_a_quick_one(usetop, machine):
    load(machine.disks["sda"], write_mib=50)
    load(machine.add_disk("nvme0n1", 259, 0), 50_000, 4.5, read_mib=200)
    machine.pressure["io"].grow(some=700_000)
    assert alarms(check(usetop, machine)) == [("disk.saturated", "warning", "sda")]


def syncing_mirror(machine, action, on_partitions):
    machine.add_disk("sdb", 8, 16)
    members = ["sda", "sdb"]
    if on_partitions:
        machine.add_disk("sda2", 8, 2, partition_of="sda")
        machine.add_disk("sdb2", 8, 18, partition_of="sdb")
        members = ["sda2", "sdb2"]
    for name in {"sda", "sdb", *members}:
        load(machine.disks[name], read_mib=150)
    machine.files["sys/block/md1/md/sync_action"] = f"{action}\n"
    return stack(machine, "md1", 9, 1, *members)


@pytest.mark.parametrize("on_partitions", [False, True])
@pytest.mark.parametrize("action", ["check", "repair", "resync", "recover", "reshape"])
def test_an_array_s_own_work_is_named_and_not_its_victim(usetop, machine, action, on_partitions):
    load(syncing_mirror(machine, action, on_partitions), requests=20, queue=1, write_mib=1)
    load(stack(machine, "dm-0", 253, 0, "md1"), requests=20, queue=1, write_mib=1)
    writer(machine, 200, "victim", 1, state="D")
    found = check(usetop, machine)
    assert {each["subject"] for each in found} == {"sda", "sdb", "dm-0"} and not culprits(found)
    for each in found:
        assert each["severity"] == "warning"
        assert action in each["summary"] and "array md1" in each["summary"]


def test_a_check_that_holds_nobody_up_is_a_note(usetop, machine):
    syncing_mirror(machine, "check", on_partitions=True)
    for name, minor in ("sda", 1), ("sdb", 17):
        machine.add_disk(f"{name}1", 8, minor, partition_of=name)["reads"] = 9
    stack(machine, "md0", 9, 0, "sda1", "sdb1")
    machine.files["sys/block/md0/md/sync_action"] = "check\n"  # It waits for its turn.
    found = check(usetop, machine)
    assert len(found) == 2 and not alarms(found)
    assert all("array md1" in each["summary"] for each in found)


def test_a_heavy_writer_is_named_beside_a_check(usetop, machine):
    load(syncing_mirror(machine, "check", on_partitions=False), write_mib=400)
    for name in "sda", "sdb":
        machine.disks[name].grow(write_sectors=400 * 2048)
    writer(machine, 200, "hog", 400)
    (found,) = check(usetop, machine)
    assert culprits([found]) == ["hog"] and "also carries the check" in found["summary"]


@pytest.mark.parametrize("writers", [1, 8])
def test_small_writers_are_not_blamed_for_load_from_out_of_sight(usetop, machine, writers):
    load(machine.disks["sda"], write_mib=100)
    for number in range(writers):
        writer(machine, 200 + number, f"small{number}", 2, state="D")
    assert culprits(check(usetop, machine)) == []


def test_a_volume_s_writer_is_not_blamed_for_its_neighbour(usetop, machine):
    load(machine.disks["sda"], write_mib=101)
    load(stack(machine, "dm-0", 253, 0, "sda"), write_mib=100)
    load(stack(machine, "dm-1", 253, 1, "sda"), requests=20, queue=1, write_mib=1)
    writer(machine, 200, "hog", 100)
    writer(machine, 300, "victim", 1, state="D")
    found = {each["subject"]: each for each in check(usetop, machine)}
    assert culprits(found.values()) == ["hog"]
    assert "It waits for sda" in found["dm-1"]["summary"]


@pytest.mark.parametrize("has_hog", [False, True])
def test_another_disk_s_writer_is_not_blamed(usetop, machine, has_hog):
    load(machine.disks["sda"], write_mib=100)
    machine.add_disk("sdb", 8, 16).grow(writes=400, write_sectors=40 * 2048, busy_ms=100)
    writer(machine, 300, "innocent", 40)
    if has_hog:
        writer(machine, 200, "hog", 100)
    (found,) = check(usetop, machine)
    assert culprits([found]) == ["hog"] * has_hog
    assert found["summary"].endswith("The source is probably hog (200).") == has_hog


@pytest.mark.parametrize("second_mib, named", [(90, [["one"], ["two"]]), (100, [[], []])])
def test_two_disks_writers_are_named_only_if_they_differ(usetop, machine, second_mib, named):
    load(machine.disks["sda"], write_mib=100)
    load(machine.add_disk("sdb", 8, 16), write_mib=second_mib)
    writer(machine, 200, "one", 100)
    writer(machine, 300, "two", second_mib)
    assert [culprits([each]) for each in check(usetop, machine)] == named


@pytest.mark.parametrize("stall_pct, is_held", [(0, False), (80, True)])
def test_a_cgroup_that_paces_itself_is_not_held(usetop, machine, stall_pct, is_held):
    machine.files["proc/self/mountinfo"] = V2_MOUNT
    roots = []
    for second in range(1, 5):
        files = {"cpu.stat": f"usage_usec {1000 * second}", "io.max": "8:0 riops=100",
                 "io.stat": f"8:0 rios={93 * second}",
                 "io.pressure": f"some total={stall_pct * 10_000 * second}"}
        machine.files.update({f"sys/fs/cgroup/db/{name}": text for name, text in files.items()})
        roots.append(machine.snapshot())
        machine.advance()
    found = findings(usetop, sysroot_arguments(*roots))
    assert alarms(found) == [("disk.saturated", "warning", "/db")] * is_held


def failed(device, status="I/O", operation="0x0:(READ)", flags=0, sector=2048):
    return 3, f"{status} error, dev {device}, sector {sector} op {operation} flags {flags:#x}"


def log_of(messages, seconds, first=0):
    return "".join(f"{level},{first + index},{round(seconds * 1e6)},-;{text}\n"
                   for index, (level, text) in enumerate(messages))


def after_logging(usetop, machine, messages, earlier=(), counting=None):
    """`counting` is a device that counts errors meanwhile."""
    roots = []
    machine.files["dev/kmsg"] = log_of(earlier, 500)
    for count in 0, 6:
        if counting:
            machine.files[f"sys/block/{counting}/device/ioerr_cnt"] = f"{count:#x}\n"
        roots.append(machine.snapshot())
        machine.advance()
        machine.files["dev/kmsg"] += log_of(messages, machine.uptime_seconds - 0.5, first=100)
    return findings(usetop, sysroot_arguments(*roots))


DISCARD = failed("sda", "critical target", "0x3:(DISCARD)")


@pytest.mark.parametrize("messages", [
    [(3, "sd 0:0:0:0: [sda] tag#3 Sense Key : Illegal Request [current]"), DISCARD],
    [failed("sda", operation="0x3:(DISCARD)")],
    [failed("sda", "critical target", "0x9:(WRITE_ZEROES)")],
    [failed("sda", "operation not supported", "0x9:(WRITE_ZEROES)")],
    [failed("sda", "critical target", "0x7:(WRITE_SAME)"),
     (3, "sda2: WRITE SAME failed. Manually zeroing.")],
    [(3, "sda: Dataset Management(0x9) @ LBA 8, 8 blocks, Invalid Field (sct 0x0 / sc 0x2)"),
     failed("sda", operation="0x3:(DISCARD)")],
    [failed("sda", flags=0x80700)],
])
def test_a_failure_that_costs_no_data_is_a_note(usetop, machine, messages):
    found = after_logging(usetop, machine, messages, counting="sda")
    assert [(each["severity"], each["subject"]) for each in found] == [("note", "sda")]


@pytest.mark.parametrize("messages", [
    [failed("sda", "critical medium", flags=0x80700)],
    [failed("sda", flags=0x80700), failed("sda")],
    [failed("sda", operation="0x1:(WRITE)"), DISCARD],
    [failed("sda", "recoverable transport")],
    [failed("sda", "critical space allocation", "0x1:(WRITE)")],
    [failed("sda"), *[(3, "nic0: a flood")] * 100],
])
def test_a_failure_that_costs_data_is_critical(usetop, machine, messages):
    assert alarms(after_logging(usetop, machine, messages))[0] == ("disk.errors", "critical", "sda")


def test_a_refused_discard_excuses_no_filesystem_s_error(usetop, machine):
    found = after_logging(usetop, machine, [DISCARD, (2, "EXT4-fs error (device sda): bad block")])
    assert alarms(found) == [("kernel.errors", "critical", "kernel")]


def multipath(machine, uuid="mpath-3600a"):
    machine.add_disk("sdb", 8, 16)
    machine.files["sys/block/dm-0/dm/uuid"] = f"{uuid}\n"
    return stack(machine, "dm-0", 253, 0, "sda", "sdb")


def path_event(what, number):
    return 4, f"device-mapper: multipath: 253:0: {what} path {number}."


LOSS_OF_SDA = [failed("sda", "recoverable transport"), path_event("Failing", "8:0")]
LOSS_OF_SDB = [failed("sdb", "recoverable transport"), path_event("Failing", "8:16")]


@pytest.mark.parametrize("uuid, messages, earlier", [
    ("mpath-3600a", LOSS_OF_SDA[:1], []),
    ("", LOSS_OF_SDA, []),
    ("", [failed("sda", operation="0x1:(WRITE)", flags=0x4200)], []),
    ("", [(3, "sd 0:0:0:0: rejecting I/O to offline device"), LOSS_OF_SDA[1]], []),
    ("mpath-3600a", [(3, " rport-1:0-2: blocked FC remote port time out"), *LOSS_OF_SDA], []),
    ("mpath-3600a", LOSS_OF_SDA, [*LOSS_OF_SDB, path_event("Reinstating", "8:16")]),
])
def test_the_loss_of_one_path_is_a_note(usetop, machine, uuid, messages, earlier):
    multipath(machine, uuid).grow(reads=100)
    found = after_logging(usetop, machine, messages, earlier, counting="sda")
    assert [(each["severity"], each["subject"]) for each in found] == [("note", "sda")]


@pytest.mark.parametrize("messages, earlier, subject", [
    (LOSS_OF_SDA + LOSS_OF_SDB, [], "dm-0"),
    (LOSS_OF_SDA, LOSS_OF_SDB, "dm-0"),
    ([*LOSS_OF_SDA, failed("dm-0")], [], "dm-0"),
    ([failed("sda", "critical medium", flags=0x4200)], [], "sda"),
])
def test_what_multipath_cannot_mend_is_critical(usetop, machine, messages, earlier, subject):
    multipath(machine)
    found = after_logging(usetop, machine, messages, earlier)
    assert alarms(found) == [("disk.errors", "critical", subject)]


@pytest.mark.parametrize("state, is_lost", [("running", False), ("transport-offline", True)])
def test_paths_that_were_lost_before_the_start(usetop, machine, state, is_lost):
    multipath(machine)
    machine.files["sys/block/sda/device/state"] = "offline\n"
    machine.files["sys/block/sdb/device/state"] = f"{state}\n"
    assert alarms(check(usetop, machine)) == [("disk.errors", "critical", "dm-0")] * is_lost


@pytest.mark.parametrize("name, sectors, removable, sector, is_mounted, is_fault", [
    ("fd0", 8, 1, 0, False, False),
    ("sr0", 2097151, 1, 2097136, False, False),
    ("sdb", 0, 1, 0, False, False),
    ("nbd0", 0, 0, 0, False, False),
    ("sr0", 1400000, 1, 70000, False, True),
    ("sdb", 0, 1, 4096, True, True),
    ("sdb", 8000000, 1, 0, False, True),
    ("nvme0n1", 0, 0, 0, False, True),
])
def test_only_an_empty_drive_may_fail_to_read(usetop, machine, name, sectors, removable, sector,
                                              is_mounted, is_fault):
    machine.add_disk(name, 11, 0)
    machine.files[f"sys/block/{name}/size"] = f"{sectors}\n"
    machine.files[f"sys/block/{name}/removable"] = f"{removable}\n"
    if is_mounted:
        machine.files["proc/self/mountinfo"] = f"26 1 11:1 / /card rw - vfat /dev/{name}1 rw\n"
    messages = [failed(name, sector=sector),
                (3, f"Buffer I/O error on dev {name}, logical block 0, async page read")]
    found = alarms(after_logging(usetop, machine, messages, counting=name))
    assert found[:1] == [("disk.errors", "critical", name)] * is_fault


def test_a_thread_that_waits_for_nfs_is_no_culprit(usetop, machine):
    main = machine.add_process(200, "victim").main
    main.state, main.wchan = "D", "rpc_wait_bit_killable"
    (found,) = check(usetop, machine)
    assert (found["id"], found["culprits"]) == ("task.blocked", [])
    assert "victim (200)" in found["summary"]


STOPPED = (2, "EXT4-fs (sda1): Remounting filesystem read-only")
MOUNTED = (6, "EXT4-fs (sda1): mounted filesystem with ordered data mode.")


@pytest.mark.parametrize("kind, mounts, options, errors, log, failure", [
    ("ext4", ["rw"], "rw,emergency_ro", 1, [], "read-only"),
    ("ext4", ["rw"], "rw,shutdown", 0, [], "shutdown"),
    ("ext4", ["rw"], "ro", 1, [], "read-only"),
    ("ext4", ["rw", "ro"], "ro", 1, [], "read-only"),
    ("ext4", ["rw"], "rw", 1, [MOUNTED, STOPPED], "read-only"),
    ("btrfs", ["rw", "rw"], "ro", None, [], "read-only"),
    ("vfat", ["rw"], "ro,errors=remount-ro", None, [], "read-only"),
    ("xfs", ["rw"], "rw", None, [(1, "XFS (sda1): I/O Error. Shutting down filesystem")],
     "shutdown"),
    ("xfs", ["rw"], "rw", None,
     [(1, "XFS (sda1): Filesystem has been shut down due to log error (0x2).")], "shutdown"),
    ("ext4", ["rw"], "rw,errors=remount-ro", 7, [STOPPED, MOUNTED], "none"),
    ("ext4", ["ro"], "ro", 7, [], "none"),
    ("ext4", ["ro"], "rw", 7, [], "none"),
    ("ext4", ["rw"], "ro", 0, [], "none"),
    ("btrfs", ["rw", "ro"], "ro", None, [], "none"),
    ("udf", ["rw"], "ro", None, [], "none"),
])
def test_a_filesystem_that_an_error_has_stopped(usetop, machine, kind, mounts, options, errors, log,
                                                failure):
    machine.add_disk("sda1", 8, 1, partition_of="sda")
    machine.files["proc/self/mountinfo"] = "".join(
        f"{26 + index} 1 8:1 / /data{index} {flag} - {kind} /dev/sda1 {options}\n"
        for index, flag in enumerate(mounts))
    machine.files["sys/fs/ext4/sda1/errors_count"] = None if errors is None else f"{errors}\n"
    machine.files["dev/kmsg"] = log_of(log, 500)
    (row,) = usetop.sample("--tables", "filesystem", *machine.sysroots())["filesystem"]
    assert row["failure"] == failure and (row["read_only"] or failure == "none")
    assert alarms(check(usetop, machine)) == [("fs.failed", "critical", "/data0")] * (
        failure != "none")


@pytest.mark.parametrize("flushes, flush_ms, write_mib, queue, expected", [
    (30, 30, 0.5, 1, ["disk.slow_syncs"]),
    (12, 30, 0.2, 0.4, ["disk.slow_syncs"]),  # The disk is idle most of the time.
    (2, 30, 0.1, 0.1, []),  # So seldom that it holds nobody up.
    (900, 1, 10, 1, []),
    (10, 40, 200, 0.5, []),  # Each has much to write.
    (30, 30, 20, 30, ["disk.saturated"]),  # They wait in another's queue.
])
def test_slow_syncs_have_victims_and_no_culprit(usetop, machine, flushes, flush_ms, write_mib,
                                                queue, expected):
    machine.disks["sda"].grow(
        flushes=flushes, flush_ms=flushes * flush_ms, writes=3 * flushes, write_ms=1000 * queue,
        write_sectors=int(write_mib * 2048), busy_ms=min(1000, 1000 * queue), queue_ms=1000 * queue)
    writer(machine, 200, "logger", 0, state="D")
    found = [each for each in check(usetop, machine) if each["severity"] != "note"]
    assert [each["id"] for each in found] == expected and not culprits(found)
    for each in found:
        assert [victim["name"] for victim in each["victims"]] == ["logger"]
        assert each["basis"] == "inferred"
        assert ("at least 30 ms" in each["summary"]) == (each["id"] == "disk.slow_syncs")
