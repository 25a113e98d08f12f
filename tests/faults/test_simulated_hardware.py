"""Failing hardware, troubles of the kernel and of GPUs, and their harmless look-alikes."""

import pytest

from support.fake_gpus import FakeGpu, amd_gpu, vram
from support.fake_machine import sysroot_arguments

MIB = 1 << 20


def check(usetop, machine, change=lambda: None):
    """`change` happens after the first second of three."""
    roots = [machine.snapshot()]
    for second in range(3):
        machine.advance()
        if second == 1:
            change()
        roots.append(machine.snapshot())
    return usetop.json("check", "--format", "json", *sysroot_arguments(*roots),
                       status=None)[0]["finding"]


def check_log(usetop, machine, *messages):
    def log():
        microseconds = round(machine.uptime_seconds * 1e6) - 1000
        machine.files["dev/kmsg"] = "".join(
            f"{level},{number},{microseconds + number},-;{text}\n"
            for number, (level, text) in enumerate(messages))

    machine.files["dev/kmsg"] = ""
    return check(usetop, machine, log)


def headlines(found):
    return [(each["id"], each["severity"], each["subject"]) for each in found]


def names(parties):
    return [each["name"] for each in parties]


STACK = [(4, f" ? function_{number}+0x10/0x20") for number in range(100)]


@pytest.mark.parametrize("messages, expected, words", [
    ([(0, "watchdog: BUG: soft lockup - CPU#1 stuck for 23s! [kworker/1:2:77]"), *STACK],
     ("kernel.lockup", "critical", "CPU 1"), "kworker/1:2 (77)"),
    ([(0, "NMI watchdog: Watchdog detected hard LOCKUP on cpu 12")],
     ("kernel.lockup", "critical", "CPU 12"), "hard lockup"),
    ([(3, "rcu: INFO: rcu_preempt detected stalls on CPUs/tasks:"), (3, "rcu:  1-...!: (0 ticks)")],
     ("kernel.lockup", "critical", "kernel"), "RCU stall"),
    ([(1, "BUG: kernel NULL pointer dereference, address: 0000000000000008"),
      (1, "#PF: supervisor read access in kernel mode"), (4, "Oops: 0000 [#1] SMP"), *STACK],
     ("kernel.oops", "critical", "kernel"), "oops"),
    ([(4, "general protection fault, probably for non-canonical address 0xdead: 0000 [#1] SMP"),
      *STACK], ("kernel.oops", "critical", "kernel"), "oops"),
    ([(4, "divide error: 0000 [#1] SMP PTI"), *STACK],
     ("kernel.oops", "critical", "kernel"), "oops"),
    ([(1, "XFS (dm-0): Filesystem has been shut down due to log error (0x2).")],
     ("fs.failed", "critical", "dm-0"), "shut down"),
    ([(0, "mce: [Hardware Error]: CPU 3: Machine Check: 0 Bank 5: be00000000800400"),
      (0, "mce: [Hardware Error]: TSC 0 ADDR 1000")],
     ("kernel.machine_check", "critical", "kernel"), "machine check"),
    ([(4, "nvme nvme1: I/O 7 QID 2 timeout, aborting")],
     ("disk.reset", "warning", "nvme1"), "time"),
    ([(4, "nvme nvme0: I/O tag 7 (2007) opcode 0x2 (Read) QID 2 timeout, reset controller")],
     ("disk.reset", "critical", "nvme0"), "reset"),
    ([(4, "nvme nvme0: controller is down; will reset: CSTS=0xffffffff, PCI_STATUS=0x10")],
     ("disk.reset", "critical", "nvme0"), "reset"),
    ([(3, "ata3.00: exception Emask 0x0 SAct 0x4 SErr 0x0 action 0x6 frozen"),
      (3, "ata3.00: failed command: READ FPDMA QUEUED")],
     ("disk.reset", "critical", "ata3.00"), "reset"),
    ([(3, "BTRFS error (device sdb): bdev /dev/sdc errs: wr 0, rd 0, flush 0, corrupt 2, gen 0")],
     ("disk.errors", "critical", "sdc"), "btrfs"),
    ([(1, "XFS (dm-4): Log I/O Error (0x2) detected at xlog_ioend_work. Shutting down filesystem."),
      (1, "XFS (dm-4): Please unmount the filesystem and rectify the problem(s)")],
     ("fs.failed", "critical", "dm-4"), "shut down"),
    ([(4, "EDAC MC1: 1 CE memory read error on DIMM_B2 (channel:1 slot:1 page:0x12)")],
     ("memory.ecc", "note", "mc1"), "DIMM_B2"),
    ([(4, "EDAC MC0: 1 UE memory read error on DIMM_A1 (channel:0 slot:0 page:0x12)")],
     ("memory.ecc", "critical", "mc0"), "data was lost"),
    ([(4, "NVRM: Xid (PCI:0000:3b:00): 79, pid=900, name=train, GPU has fallen off the bus.")],
     ("gpu.errors", "critical", "0000:3b:00"), "Xid 79"),
    ([(4, "NVRM: Xid (PCI:0000:3b:00): 31, pid=900, name=train, Ch 00000008")],
     ("gpu.errors", "warning", "0000:3b:00"), "bad address"),
])
def test_the_kernel_s_log_names_the_trouble(usetop, machine, messages, expected, words):
    found = check_log(usetop, machine, *messages)
    assert headlines(found) == [expected]
    assert words in found[0]["summary"] and found[0]["culprits"] == []


def test_a_hung_task_is_a_victim(usetop, machine):
    machine.add_process(200, "db:main", threads=3)
    found = check_log(usetop, machine,
                      (3, "INFO: task db:main:202 blocked for more than 122 seconds."),
                      (3, "      Not tainted 6.1.0 #1"))
    assert headlines(found) == [("kernel.hung_task", "warning", "kernel")]
    assert [each["pid"] for each in found[0]["victims"]] == [200] and found[0]["culprits"] == []


def test_every_hung_task_is_a_victim_and_no_namesake(usetop, machine):
    for pid, name in [(200, "db"), (300, "backup"), (400, "innocent")]:
        machine.add_process(pid, name)
    (finding,) = check_log(usetop, machine, *(
        (3, f"INFO: task {task} blocked for more than 120 seconds.")
        for task in ("db:200", "backup:300", "of-the-host:400")))
    assert sorted(names(finding["victims"])) == ["backup", "db", "of-the-host"]


def test_each_filesystem_that_is_shut_down_has_a_finding(usetop, machine):
    found = check_log(usetop, machine, *(
        (1, f"XFS ({device}): I/O Error. Shutting down filesystem") for device in ("sdx", "sdy")))
    assert sorted(headlines(found)) == [("fs.failed", "critical", each) for each in ("sdx", "sdy")]


def test_look_alikes_in_the_log(usetop, machine):
    assert check_log(usetop, machine,
                     (4, "nvme nvme0: missing or invalid SUBNQN field."),
                     (4, "nvme nvme0: Shutdown timeout set to 8 seconds"),
                     (4, "EDAC MC0: Giving out device to module skx_edac"),
                     (4, "NVRM: loading NVIDIA UNIX x86_64 Kernel Module"),
                     (12, "watchdog: BUG: soft lockup - CPU#1 stuck for 23s! [forged:1]")) == []


def test_an_unknown_error_is_not_hidden_by_a_known_one(usetop, machine):
    found = check_log(usetop, machine, (4, "nvme nvme1: I/O 7 QID 2 timeout, aborting"),
                      (3, "usb 1-1: device descriptor read/64, error -71"))
    assert [each["id"] for each in found] == ["disk.reset", "kernel.errors"]


def count_errors(machine, corrected, uncorrected=0):
    """All on the second module, after 500 that the first had long ago."""
    counts = {"ce_count": 500 + corrected, "ue_count": uncorrected,
              "dimm0/dimm_ce_count": 500, "dimm0/dimm_label": "A1", "dimm1/dimm_label": "B1",
              "dimm1/dimm_ce_count": corrected, "dimm1/dimm_ue_count": uncorrected}
    machine.files.update({f"sys/devices/system/edac/mc/mc0/{name}": f"{value}\n"
                          for name, value in counts.items()})


@pytest.mark.parametrize("corrected, uncorrected, severity", [
    (0, 0, None), (1, 0, "note"), (40, 0, "warning"), (0, 1, "critical")])
def test_ecc_counts(usetop, machine, corrected, uncorrected, severity):
    count_errors(machine, 0)
    found = check(usetop, machine, lambda: count_errors(machine, corrected, uncorrected))
    assert headlines(found) == [("memory.ecc", severity, "mc0")] * (severity is not None)
    assert all("module B1" in each["summary"] for each in found)


def test_an_earlier_uncorrected_error_is_a_note(usetop, machine):
    count_errors(machine, 0, 2)
    assert headlines(check(usetop, machine)) == [("memory.ecc", "note", "mc0")]


@pytest.mark.parametrize("swap_free_mib, available_mib, expected", [
    (10, 500, ["memory.swap_full", "memory.low"]), (10, 6000, []), (1500, 500, ["memory.low"])])
def test_full_swap_matters_only_while_memory_is_short(usetop, machine, swap_free_mib,
                                                      available_mib, expected):
    machine.meminfo.update(SwapFree=swap_free_mib << 10, MemAvailable=available_mib << 10,
                           MemFree=100 << 10, AnonPages=7000 << 10)
    machine.add_process(200, "hog", res_bytes=7000 * MIB)
    found = check(usetop, machine)
    assert [each["id"] for each in found] == expected
    assert all(names(each["culprits"]) == ["hog"] for each in found)


def test_a_full_gpu_names_who_holds_that_one(usetop, machine):
    for pid, name in [(200, "train"), (300, "desktop"), (400, "elsewhere")]:
        machine.add_process(pid, name)
    full = amd_gpu(machine, 90, used_gib=15.8)
    full.open(200, 7, lines=vram(15), compute=90)
    full.open(300, 8, lines=vram(0.5), gfx=1)
    amd_gpu(machine, 90, used_gib=40, total_gib=64, number=1).open(400, 9, lines=vram(40), gfx=90)
    found = check(usetop, machine)
    assert headlines(found) == [("gpu.memory_full", "warning", "card0")]
    assert names(found[0]["culprits"]) == ["train"]


@pytest.mark.parametrize("celsius, expected", [(85, []), (110, [("gpu.throttled", "warning")])])
def test_a_gpu_at_its_temperature_limit(usetop, machine, celsius, expected):
    amd_gpu(machine, 99).set_sensors(temp1_input=celsius * 1000, temp1_crit=110000)
    found = check(usetop, machine)
    assert [each[:2] for each in headlines(found)] == expected
    assert all("probably" in each["summary"] for each in found)


def test_an_intel_gpu_that_says_why_it_is_slow(usetop, machine):
    machine.add_process(200, "encode")
    gpu = FakeGpu(machine, driver="i915")
    gpu.write("gt/gt0/throttle_reason_thermal", 1)
    gpu.open(200, 7, lines="drm-resident-system0:\t1 MiB\n", video=95)
    found = check(usetop, machine)
    assert headlines(found) == [("gpu.throttled", "warning", "card0")]
    assert names(found[0]["victims"]) == ["encode"]


def test_a_gpu_s_memory_errors_and_hangs(usetop, machine):
    gpu = amd_gpu(machine, 90)
    gpu.write("device/ras/umc_err_count", "ue: 0\nce: 4")
    found = check(usetop, machine, lambda: gpu.write("device/ras/umc_err_count", "ue: 1\nce: 4"))
    assert headlines(found) == [("gpu.errors", "critical", "card0")]
    found = check_log(usetop, machine, (3, "amdgpu 0000:03:00.0: amdgpu: ring gfx_0.0.0 timeout"))
    assert headlines(found) == [("gpu.errors", "critical", "card0")]


def train(machine, busy_pct, held_gib=10):
    job = machine.add_process(200, "train")
    amd_gpu(machine, busy_pct, used_gib=11).open(200, 7, lines=vram(held_gib), compute=busy_pct)
    return job


def about_gpus(found):
    return [each for each in found if each["id"].startswith("gpu.")]


def test_a_gpu_that_waits_for_its_loader(usetop, machine):
    train(machine, 10).main.use_cpu(user_pct=5)
    machine.add_process(210, "loader", ppid=200).main.use_cpu(user_pct=95)
    machine.add_process(300, "bystander").main.use_cpu(user_pct=100)
    (finding,) = about_gpus(check(usetop, machine))
    assert headlines([finding]) == [("gpu.starved", "warning", "card0")]
    assert (names(finding["culprits"]), names(finding["victims"])) == (["loader"], ["train"])


def test_a_gpu_that_waits_for_a_disk(usetop, machine):
    main = train(machine, 10).main
    main.use_cpu(user_pct=5)
    main.io.grow(read_bytes=20 * MIB)
    main.state = "D"
    (finding,) = about_gpus(check(usetop, machine))
    assert "waits for a disk" in finding["summary"]
    assert (names(finding["culprits"]), names(finding["victims"])) == ([], ["train"])


@pytest.mark.parametrize("busy_pct, held_gib, cpu_pct", [(98, 10, 100), (0, 10, 2), (5, 0.3, 100)],
                         ids=["a job that spins while it works", "an idle server", "a browser"])
def test_gpus_that_are_not_starved(usetop, machine, busy_pct, held_gib, cpu_pct):
    train(machine, busy_pct, held_gib).main.use_cpu(user_pct=cpu_pct)
    machine.add_process(300, "bystander").main.use_cpu(user_pct=100)
    assert about_gpus(check(usetop, machine)) == []


def set_link(machine, name, **attributes):
    machine.files.update({f"sys/class/net/{name}/{key}": f"{value}\n"
                          for key, value in attributes.items()})


@pytest.mark.parametrize("name, changes, flaps", [
    ("eth0", 6, True), ("eth0", 2, False), ("veth1", 3, False), ("docker0", 20, False)])
def test_a_link_that_flaps(usetop, machine, name, changes, flaps):
    machine.network.add_interface(name, carrier_changes=40)
    found = check(usetop, machine, lambda: set_link(machine, name, carrier_changes=40 + changes))
    assert headlines(found) == [("net.flapping", "warning", name)] * flaps


def test_events_of_the_first_moment_count_and_its_rates_do_not(usetop, machine):
    machine.network.add_interface("eth0", carrier_changes=40)
    machine.files["dev/kmsg"] = ""
    roots = [machine.snapshot()]
    machine.disks["sda"].grow(reads=100, read_ms=32_000, busy_ms=1000, queue_ms=32_000)
    machine.advance(0.2)
    machine.files["dev/kmsg"] = (f"3,0,{round(machine.uptime_seconds * 1e6) - 1000},-;"
                                 "I/O error, dev sda, sector 8 op 0x0:(READ) flags 0x0\n")
    set_link(machine, "eth0", carrier_changes=46)
    roots.append(machine.snapshot())
    machine.disks["sda"].grow(reads=0, read_ms=0, busy_ms=0, queue_ms=0)
    machine.advance()
    roots.append(machine.snapshot())
    samples = usetop.json("-b", "--format", "json", "--tables", "finding",
                          *sysroot_arguments(*roots))
    assert [headlines(sample["finding"]) for sample in samples] == 2 * [
        [("disk.errors", "critical", "sda"), ("net.flapping", "warning", "eth0")]]


@pytest.mark.parametrize("speed, is_degraded", [(100, True), (10000, False), (-1, False)])
def test_a_link_that_loses_its_speed(usetop, machine, speed, is_degraded):
    found = check(usetop, machine, lambda: set_link(machine, "eth0", speed=speed))
    assert headlines(found) == [("net.degraded", "warning", "eth0")] * is_degraded
    assert all("100 Mb/s in place of 1000" in each["summary"] for each in found)


@pytest.mark.parametrize("states, severity", [
    (["up", "up"], None), (["up", "down"], "warning"), (["down", "going down"], "critical")])
def test_a_bond_that_lacks_a_member(usetop, machine, states, severity):
    machine.network.add_interface("bond0")
    machine.files["proc/net/bonding/bond0"] = "Bonding Mode: xor\nMII Status: up\n" + "".join(
        f"\nSlave Interface: eth{number}\nMII Status: {state}\nSpeed: 1000 Mbps\n"
        for number, state in enumerate(states))
    found = check(usetop, machine)
    assert headlines(found) == [("net.degraded", severity, "bond0")] * (severity is not None)
    assert all(each["summary"].endswith("eth1.") for each in found)
