"""Fake machines whose screens are worth looking at."""

from support.fake_machine import sysroot_arguments

MIB = 1 << 20


def populate(machine):
    """A database server: one process is busy, one reads a lot, and one holds the memory."""
    machine.cpus[0].grow(user=70, system=10)
    machine.cpus[1].grow(user=15, system=5)
    machine.stat.grow(ctxt=4200, processes=3)
    machine.disks["sda"].grow(
        reads=400, read_sectors=2 * 40 * 1024, read_ms=800, busy_ms=450, queue_ms=800
    )
    machine.network.interfaces["eth0"].grow(rx_bytes=25_000_000, rx_packets=18_000)
    machine.interrupts["25"].grow(cpu1=18_000)
    machine.interrupts["LOC"].grow(cpu0=250, cpu1=250)

    cruncher = machine.add_process(300, "cruncher", threads=3, cgroup="/batch/job")
    cruncher.command = ["/usr/bin/cruncher", "--fast"]
    cruncher.threads[1].name = "crunch-worker"
    cruncher.threads[1].use_cpu(user_pct=60)
    reader = machine.add_process(200, "reader", cgroup="/web")
    reader.main.use_cpu(system_pct=10)
    reader.main.io.grow(read_bytes=40 * MIB)
    machine.add_process(400, "hoarder", res_bytes=1536 * MIB, virt_bytes=2048 * MIB, cgroup="/web")
    return machine


def add_cgroups(machine):
    """Returns the arguments for one second in which /batch/job uses 60% of a CPU."""
    machine.files["proc/self/mountinfo"] = "30 1 0:26 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw\n"
    roots = []
    for second in (1, 2):
        for path, cpu_pct in {"": 70, "/batch": 60, "/batch/job": 60, "/web": 10}.items():
            folder = f"sys/fs/cgroup{path}"
            machine.files[f"{folder}/cgroup.controllers"] = "cpu memory\n"
            machine.files[f"{folder}/cpu.stat"] = f"usage_usec {second * cpu_pct * 10_000}\n"
        machine.advance()
        roots.append(machine.snapshot())
    return sysroot_arguments(*roots)


def add_equipment(machine):
    """Clock frequencies, sensors, two NUMA nodes, zram and zswap."""
    machine.meminfo.update(Zswap=10_000, Zswapped=30_000)
    machine.files.update({
        "proc/swaps": "Filename Type Size Used Priority\n/dev/zram0 partition 4000000 400000 100\n",
        "sys/block/zram0/mm_stat": "409600000 90000000 102400000 0 0 0 0\n",
        "sys/devices/system/node/online": "0-1\n",
    })
    for number in (0, 1):
        cpu = f"sys/devices/system/cpu/cpu{number}"
        node = f"sys/devices/system/node/node{number}"
        machine.files.update({
            f"{cpu}/cpufreq/scaling_cur_freq": "3100000\n",
            f"{cpu}/thermal_throttle/core_throttle_count": "0\n",
            f"{node}/cpulist": f"{number}\n",
            f"{node}/meminfo": f"Node {number} MemTotal: 4000000 kB\n"
                               f"Node {number} MemFree: 900000 kB\n",
        })
    sensors = {"name": "coretemp", "temp1_input": 94000, "temp1_label": "Core 0",
               "temp1_max": 85000, "temp2_input": 51000, "fan1_input": 1200}
    for name, value in sensors.items():
        machine.files[f"sys/class/hwmon/hwmon0/{name}"] = f"{value}\n"
    return machine
