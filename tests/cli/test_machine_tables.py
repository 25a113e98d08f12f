"""Mounts, limits, kernel messages, swap, NUMA, frequency and sensors, from sysroots."""

from support.fake_machine import sysroot_arguments


def table(usetop, machine, name, before, changes=None):
    """That table, when these files change so over two seconds."""
    roots = []
    for files in (before, changes or {}):
        machine.files.update({path: f"{text}\n" for path, text in files.items()})
        roots.append(machine.snapshot())
        machine.advance(2)
    return usetop.sample("--tables", name, *sysroot_arguments(*roots))[name]


def columns(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]


def under(folder, files):
    return {f"{folder}/{name}": text for name, text in files.items()}


def test_a_plain_machine_has_no_rows(usetop, machine):
    sample = usetop.sample("--tables", "numa,sensor,cpu", *machine.sysroots())
    assert (sample["numa"], sample["sensor"]) == ([], [])
    assert columns(sample["cpu"], "frequency_hertz", "thermal_throttles") == [(None, None)] * 2


def test_each_filesystem_that_can_fill_is_listed_once(usetop, machine):
    machine.links["sys/dev/block/253:0"] = "../../devices/virtual/block/dm-0"
    btrfs = "sys/fs/btrfs/uuid"
    rows = table(usetop, machine, "filesystem", {
        "proc/self/mountinfo": "\n".join([
            "20 1 253:0 / / rw shared:1 - ext4 /dev/mapper/root rw",
            "21 20 253:0 /srv /bound rw - ext4 /dev/mapper/root rw",
            "22 20 0:5 / /proc rw - proc proc rw",
            "23 20 7:0 / /snap/x ro - squashfs /dev/loop0 ro",
            "24 20 0:30 / /covered rw - tmpfs below rw",
            "25 24 0:31 / /covered/child rw - tmpfs lost rw",
            "26 24 0:32 / /covered rw - tmpfs above rw",
            r"27 20 0:33 / /my\040disk rw - btrfs /dev/sdb ro",
            "28 20 0:34 / /var/lib/merged rw - overlay overlay rw",
            "nonsense",
        ]),
        "sys/fs/ext4/dm-0/errors_count": 3, f"{btrfs}/devices/sdb": "",
        f"{btrfs}/devinfo/1/error_stats": "write_errs 1\nread_errs 2",
        f"{btrfs}/devinfo/2/error_stats": "write_errs 4\nread_errs 0",
    }, {"sys/fs/ext4/dm-0/errors_count": 5})
    assert sorted(columns(rows, "mount", "device", "read_only", "errors", "errors_ever")) == [
        ("/", "/dev/mapper/root", False, 2, 5),
        ("/covered", "above", False, None, None),
        ("/my disk", "/dev/sdb", True, 0, 7),
    ]


def test_limits(usetop, machine):
    limits = table(usetop, machine, "limits", {
        "proc/sys/fs/file-nr": "200\t0\t800", "proc/loadavg": "0.1 0.2 0.3 2/6000 9",
        "proc/sys/net/netfilter/nf_conntrack_count": 90,
        "proc/sys/net/netfilter/nf_conntrack_max": 100})
    assert columns([limits], "files_pct", "pids_limit", "pids_pct", "conntrack_pct") == [
        (25, 60000, 10, 90)]


def test_kernel_messages(usetop, machine):
    rows = table(usetop, machine, "kernel_message", {"dev/kmsg": "\n".join([
        "6,1,1000000,-;only news",
        r"3,2,2000000,-;I/O error; dev sda \xc3\xa9",
        " SUBSYSTEM=block",
        "11,3,3000000,-;from a program",
        "4,4,990000000,-;glutton invoked oom-killer: gfp_mask=0xcc0",
        "6,5,990000000,-;oom-kill:constraint=CONSTRAINT_MEMCG,oom_memcg=/a,task_memcg=/a/b,task=x",
        "3,6,990000000,-;Memory cgroup out of memory: Killed process 77 (a) b) total-vm:9kB",
        "4,7,1001000000,-;later",
    ])})
    assert columns(rows, "age_seconds", "level", "oom_report", "victim_pid", "victim_name",
                   "oom_cgroup") == [
        (1000, "err", False, None, None, None), (12, "warn", True, None, None, None),
        (12, "err", True, 77, "a) b", "/a"), (1, "warn", False, None, None, None)]
    assert rows[0]["text"] == "I/O error; dev sda é"


def test_a_flood_of_warnings_pushes_out_no_error(usetop, machine):
    flood = [f"4,{number},5,-;warning {number}" for number in range(2, 1000)]
    log = "\n".join(["3,1,5,-;bad", *flood])
    rows = table(usetop, machine, "kernel_message", {"dev/kmsg": log})
    assert (len(rows), rows[0]["text"], rows[-1]["text"]) == (65, "bad", "warning 999")


def test_swap(usetop, machine):
    rows = table(usetop, machine, "swap", {
        "proc/swaps": "Filename\t\tType\tSize\tUsed\tPriority\n"
                      "/my\\040file   file\t\t1000\t250\t-2\n/dev/zram0  partition\t4000\t400\t100",
        "sys/block/zram0/mm_stat": "  409600  90000  102400 0 0 0 0"})
    assert sorted(columns(rows, "name", "type", "used_pct", "priority", "zram_ratio")) == [
        ("/dev/zram0", "zram", 10, 100, 4), ("/my file", "file", 25, -2, None)]


def test_zswap(usetop, machine):
    machine.meminfo.update(Zswap=10, Zswapped=30)
    memory = table(usetop, machine, "memory", {})
    assert (memory["zswap_pool_bytes"], memory["zswap_stored_bytes"]) == (10240, 30720)


def test_numa(usetop, make_machine):
    machine = make_machine(cpu_count=4)
    machine.cpus[0].grow(user=100)
    machine.cpus[2].grow(system=20, iowait=50)
    nodes = "sys/devices/system/node"
    rows = table(usetop, machine, "numa", under(nodes, {
        "online": "0-1,3", "node0/cpulist": "0,2", "node1/cpulist": "1,3", "node3/cpulist": "",
        "node0/meminfo": "\nNode 0 MemTotal:  100 kB\nNode 0 MemFree:  25 kB",
        "node0/numastat": "numa_foreign 0\nlocal_node 0\nother_node 0",
    }), {f"{nodes}/node0/numastat": "numa_foreign 8\nlocal_node 90\nother_node 10"})
    assert columns(rows, "node", "cpus", "busy_pct", "free_bytes", "remote_pct",
                   "overflows_per_s") == [
        (0, 2, 60, 25600, 10, 4), (1, 2, 0, None, None, None), (3, 0, None, None, None, None)]


def test_frequency_and_throttling(usetop, machine):
    cpus = "sys/devices/system/cpu"
    rows = table(usetop, machine, "cpu", under(cpus, {
        "cpu0/cpufreq/scaling_cur_freq": 800000, "cpu1/cpufreq/scaling_cur_freq": 3100000,
        "cpu0/thermal_throttle/core_throttle_count": 5,
        "cpu0/thermal_throttle/package_throttle_count": 1,
    }), under(f"{cpus}/cpu0/thermal_throttle",
              {"core_throttle_count": 7, "package_throttle_count": 2}))
    assert columns(rows, "frequency_hertz", "thermal_throttles") == [(8e8, 3), (3.1e9, None)]


def test_sensors(usetop, machine):
    rows = table(usetop, machine, "sensor", under("sys/class", {
        **under("hwmon/hwmon0", {
            "name": "soc_thermal", "temp1_input": 61500, "temp1_label": "Core 0",
            "temp1_max": 65261850, "temp1_crit": 100000, "temp2_input": -5000, "temp3_input": "",
            "fan1_input": 1200, "power1_average": 7500000}),
        **under("hwmon/hwmon1/device", {"name": "old", "fan2_input": 0}),
        **under("thermal/thermal_zone0", {"type": "soc-thermal", "temp": 61500}),
        **under("thermal/thermal_zone1", {
            "type": "wifi", "temp": 40000, "trip_point_0_type": "critical",
            "trip_point_0_temp": 90000}),
        **under("powercap/intel-rapl:0", {"name": "package-0", "energy_uj": 1000000}),
        **under("powercap/intel-rapl:0:0", {"name": "wrapped", "energy_uj": 9000000}),
    }), under("sys/class/powercap",
              {"intel-rapl:0/energy_uj": 31000000, "intel-rapl:0:0/energy_uj": 5}))
    assert columns(rows, "chip", "label", "temperature_celsius", "high_celsius",
                   "critical_celsius", "fan_rpm", "power_watts") == [
        ("soc_thermal", "Core 0", 61.5, None, 100, None, None),
        ("soc_thermal", "temp2", -5, None, None, None, None),
        ("soc_thermal", "fan1", None, None, None, 1200, None),
        ("soc_thermal", "power1", None, None, None, None, 7.5),
        ("old", "fan2", None, None, None, 0, None),
        ("thermal_zone1", "wifi", 40, None, 90, None, None),
        ("intel-rapl:0", "package-0", None, None, None, None, 15),
        ("intel-rapl:0:0", "wrapped", None, None, None, None, None),
    ]
