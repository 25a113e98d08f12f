// The machine as a whole: its own counters, and the totals and peaks of its devices.
#pragma once

#include "schema/schema.h"

// clang-format off
#define SYSTEM_COLUMNS(COLUMN) \
    COLUMN(SYSTEM_HOSTNAME,         "hostname",         TEXT,    RAW_PLAIN) \
    COLUMN(SYSTEM_KERNEL,           "kernel",           TEXT,    RAW_PLAIN) \
    /* Of the usetop that took the snapshot. */ \
    COLUMN(SYSTEM_OWN_PID,          "own_pid",          LABEL,   RAW_PLAIN) \
    /* The time after boot from which /proc/uptime counts, where lxcfs has moved it. */ \
    COLUMN(SYSTEM_CONTAINER_START,  "container_start",  LABEL,   RAW_NANOSECONDS) \
    COLUMN(SYSTEM_CPUS,             "cpus",             GAUGE,   RAW_PLAIN) \
    COLUMN(SYSTEM_INTERRUPTS,       "interrupts",       COUNTER, RAW_PLAIN) \
    COLUMN(SYSTEM_SOFTIRQS,         "softirqs",         COUNTER, RAW_PLAIN) \
    COLUMN(SYSTEM_CONTEXT_SWITCHES, "context_switches", COUNTER, RAW_PLAIN) \
    COLUMN(SYSTEM_FORKS,            "forks",            COUNTER, RAW_PLAIN) \
    /* With the thread that read it. */ \
    COLUMN(SYSTEM_RUNNING,          "running",          GAUGE,   RAW_PLAIN) \
    COLUMN(SYSTEM_BLOCKED,          "blocked",          GAUGE,   RAW_PLAIN) \
    COLUMN(SYSTEM_THREADS,          "threads",          GAUGE,   RAW_PLAIN) \
    COLUMN(SYSTEM_LOST_EXITS,       "lost_exits",       COUNTER, RAW_PLAIN) \
    COLUMN(SYSTEM_LOAD1,            "load1",            GAUGE,   RAW_HUNDREDTHS) \
    COLUMN(SYSTEM_LOAD5,            "load5",            GAUGE,   RAW_HUNDREDTHS) \
    COLUMN(SYSTEM_LOAD15,           "load15",           GAUGE,   RAW_HUNDREDTHS) \
    COLUMN(SYSTEM_CPU_STALL,        "cpu_stall",        COUNTER, RAW_MICROSECONDS) \
    COLUMN(SYSTEM_IO_STALL,         "io_stall",         COUNTER, RAW_MICROSECONDS) \
    COLUMN(SYSTEM_IO_FULL_STALL,    "io_full_stall",    COUNTER, RAW_MICROSECONDS) \
    COLUMN(SYSTEM_IRQ_STALL,        "irq_stall",        COUNTER, RAW_MICROSECONDS)

#define SYSTEM_FIELDS(FIELD) \
    FIELD(system, hostname, "HOST", UNIT_TEXT, "The machine's name.", \
          CURRENT(SYSTEM_HOSTNAME), .source = "/proc/sys/kernel/hostname") \
    FIELD(system, kernel, "KERNEL", UNIT_TEXT, "The kernel's release.", \
          CURRENT(SYSTEM_KERNEL), .source = "/proc/sys/kernel/osrelease") \
    FIELD(system, uptime_seconds, "UP", UNIT_SECONDS, "Time since boot; under lxcfs, since the container started.", \
          FORMULA(uptime), .source = "/proc/uptime") \
    FIELD(system, cpus, "CPUS", UNIT_COUNT, "Online CPUs.", \
          CURRENT(SYSTEM_CPUS)) \
    FIELD(system, processes, "PROCS", UNIT_COUNT, "The processes that usetop can see.", \
          FORMULA(process_count), .needs = DETAIL_PROCESSES, .source = "/proc") \
    FIELD(system, threads, "THREADS", UNIT_COUNT, "All threads, those of the kernel too.", \
          CURRENT(SYSTEM_THREADS), .alias = "plist-sz", .source = "/proc/loadavg") \
    \
    FIELD(system, busy_pct, "BUSY%", UNIT_PERCENT, "All CPUs' time but idle, iowait and steal.", \
          TOTAL_OF(cpu_busy_pct), .priority = 1, .role = USE_UTILIZATION) \
    FIELD(system, user_pct, "USER%", UNIT_PERCENT, "Running programs, without niced ones and guests.", \
          TOTAL_OF(cpu_user_pct), .priority = 2, .alias = "%usr") \
    FIELD(system, nice_pct, "NICE%", UNIT_PERCENT, "Running programs at a lowered priority.", \
          TOTAL_OF(cpu_nice_pct), .priority = 6, .alias = "%nice") \
    FIELD(system, system_pct, "SYS%", UNIT_PERCENT, "Running the kernel, outside interrupts.", \
          TOTAL_OF(cpu_system_pct), .priority = 2, .alias = "%sys") \
    FIELD(system, iowait_pct, "IOWAIT%", UNIT_PERCENT, "Idle while a task waits for I/O.", \
          TOTAL_OF(cpu_iowait_pct), .priority = 3, .alias = "%iowait") \
    FIELD(system, irq_pct, "IRQ%", UNIT_PERCENT, "Serving hardware interrupts.", \
          TOTAL_OF(cpu_irq_pct), .priority = 5, .alias = "%irq") \
    FIELD(system, softirq_pct, "SOFT%", UNIT_PERCENT, "Serving software interrupts.", \
          TOTAL_OF(cpu_softirq_pct), .priority = 5, .alias = "%soft") \
    FIELD(system, steal_pct, "STEAL%", UNIT_PERCENT, "Wanting to run while the hypervisor ran something else.", \
          TOTAL_OF(cpu_steal_pct), .priority = 4, .role = USE_SATURATION, .alias = "%steal") \
    FIELD(system, guest_pct, "GUEST%", UNIT_PERCENT, "Running virtual machines, niced ones too.", \
          TOTAL_OF(cpu_guest_pct), .priority = 7, .alias = "%guest") \
    FIELD(system, idle_pct, "IDLE%", UNIT_PERCENT, "Idle with no I/O outstanding.", \
          TOTAL_OF(cpu_idle_pct), .priority = 6, .alias = "%idle") \
    FIELD(system, busiest_cpu_pct, "MAXCPU%", UNIT_PERCENT, "The busy share of the busiest CPU.", \
          PEAK_OF(cpu_busy_pct), .role = USE_UTILIZATION) \
    FIELD(system, load1, "LOAD1", UNIT_NUMBER, "Threads runnable or blocked, averaged over about a minute.", \
          CURRENT(SYSTEM_LOAD1), .priority = 2, .role = USE_SATURATION, .alias = "ldavg-1", .source = "/proc/loadavg") \
    FIELD(system, load5, "LOAD5", UNIT_NUMBER, "The load average over about 5 minutes.", \
          CURRENT(SYSTEM_LOAD5), .priority = 7, .alias = "ldavg-5", .source = "/proc/loadavg") \
    FIELD(system, load15, "LOAD15", UNIT_NUMBER, "The load average over about 15 minutes.", \
          CURRENT(SYSTEM_LOAD15), .priority = 7, .alias = "ldavg-15", .source = "/proc/loadavg") \
    FIELD(system, run_queue, "RUNQ", UNIT_COUNT, "Threads on a CPU or ready for one, without usetop's reader.", \
          FORMULA(run_queue), .priority = 1, .role = USE_SATURATION, .alias = "runq-sz") \
    FIELD(system, waiting, "WAITING", UNIT_COUNT, "How many more threads are in the run queue than there are CPUs.", \
          FORMULA(waiting), .role = USE_SATURATION) \
    FIELD(system, blocked, "BLOCKED", UNIT_COUNT, "Threads that wait for I/O.", \
          CURRENT(SYSTEM_BLOCKED), .priority = 3, .role = USE_SATURATION) \
    FIELD(system, cpu_pressure_pct, "CPUPSI%", UNIT_PERCENT, "Time in which some thread waited for a CPU.", \
          RATE(SYSTEM_CPU_STALL), .cap = 100, .priority = 2, .role = USE_SATURATION, .alias = "%scpu", \
          .source = "/proc/pressure/cpu") \
    FIELD(system, context_switches_per_s, "CSW/s", UNIT_PER_SECOND, "Context switches.", \
          RATE(SYSTEM_CONTEXT_SWITCHES), .priority = 3, .alias = "cswch/s") \
    FIELD(system, unexplained_cpu_pct, "UNSEEN%", UNIT_PERCENT, \
          "All CPUs' time that was busy but that no process row explains.", \
          FORMULA(unexplained_share), .needs = DETAIL_PROCESSES, .source = "/proc/stat, the process table") \
    FIELD(system, lost_exits, "LOST", UNIT_COUNT, "Exit records that the kernel dropped for lack of room.", \
          DELTA(SYSTEM_LOST_EXITS), .needs = DETAIL_PROCESSES, .source = "taskstats exit records") \
    FIELD(system, forks_per_s, "FORK/s", UNIT_PER_SECOND, "New processes and threads.", \
          RATE(SYSTEM_FORKS), .priority = 3, .alias = "proc/s") \
    \
    FIELD(system, interrupts_per_s, "INTR/s", UNIT_PER_SECOND, "Hardware interrupts.", \
          FORMULA(interrupt_rate), OF(SYSTEM_INTERRUPTS), .priority = 4, .alias = "intr/s") \
    FIELD(system, softirqs_per_s, "SOFT/s", UNIT_PER_SECOND, "Software interrupts.", \
          FORMULA(interrupt_rate), OF(SYSTEM_SOFTIRQS)) \
    FIELD(system, busiest_interrupt_pct, "MAXINTR%", UNIT_PERCENT, \
          "The highest share of one CPU that goes to hardware and software interrupts.", \
          PEAK_OF(cpu_interrupt_pct), .role = USE_UTILIZATION) \
    FIELD(system, irq_pressure_pct, "IRQPSI%", UNIT_PERCENT, "Time that threads lost to interrupts.", \
          RATE(SYSTEM_IRQ_STALL), .cap = 100, .role = USE_SATURATION, .source = "/proc/pressure/irq") \
    FIELD(system, squeezes_per_s, "SQUEEZE/s", UNIT_PER_SECOND, \
          "Times that packet processing ran out of budget with work left.", \
          TOTAL_OF(softnet_squeezes_per_s), .role = USE_SATURATION) \
    FIELD(system, backlog_drops_per_s, "BKLGDROP/s", UNIT_PER_SECOND, \
          "Packets dropped because a CPU's input queue was full.", \
          TOTAL_OF(softnet_drops_per_s), .role = USE_SATURATION) \
    \
    FIELD(system, busiest_disk_pct, "MAXDISK%", UNIT_PERCENT, "The busy share of the busiest disk.", \
          PEAK_OF(disk_busy_pct), .role = USE_UTILIZATION) \
    FIELD(system, disk_requests_per_s, "IOPS", UNIT_PER_SECOND, "Requests to all disks, each counted once.", \
          TOTAL_OF(disk_requests_per_s), .alias = "tps") \
    FIELD(system, disk_read_bytes_per_s, "READ/s", UNIT_BYTES_PER_SECOND, "Read from all disks, counted once.", \
          TOTAL_OF(disk_read_bytes_per_s)) \
    FIELD(system, disk_write_bytes_per_s, "WRITE/s", UNIT_BYTES_PER_SECOND, "Written to all disks, counted once.", \
          TOTAL_OF(disk_write_bytes_per_s)) \
    FIELD(system, disk_bytes_per_s, "IO/s", UNIT_BYTES_PER_SECOND, "Disk reads and writes together.", \
          TOTAL_OF(disk_io_bytes_per_s)) \
    FIELD(system, longest_disk_queue, "MAXQUEUE", UNIT_NUMBER, "The average queue of the disk with the longest.", \
          PEAK_OF(disk_queue_length), .role = USE_SATURATION) \
    FIELD(system, io_pressure_pct, "IOPSI%", UNIT_PERCENT, "Time in which some thread waited for I/O.", \
          RATE(SYSTEM_IO_STALL), .cap = 100, .role = USE_SATURATION, .alias = "%sio", .source = "/proc/pressure/io") \
    FIELD(system, io_full_pressure_pct, "IOFULL%", UNIT_PERCENT, "Time in which every thread with work waited for I/O.", \
          RATE(SYSTEM_IO_FULL_STALL), .cap = 100, .role = USE_SATURATION, .alias = "%fio", .source = "/proc/pressure/io") \
    FIELD(system, disk_errors, "DISKERR", UNIT_COUNT, "New errors on the disks that count them.", \
          FORMULA(all_disk_errors), .over = &disk_errors, .role = USE_ERRORS, .source = DISK_ERROR_SOURCE) \
    \
    FIELD(system, busiest_gpu_pct, "MAXGPU%", UNIT_PERCENT, "The busy share of the busiest GPU.", \
          PEAK_OF(gpu_busy_pct), .role = USE_UTILIZATION) \
    FIELD(system, fullest_gpu_pct, "MAXGPUMEM%", UNIT_PERCENT, "The share of memory in use on the fullest GPU.", \
          PEAK_OF(gpu_memory_pct), .role = USE_UTILIZATION) \
    FIELD(system, busiest_link_pct, "MAXLINK%", UNIT_PERCENT, "The use of the busiest link whose speed is known.", \
          PEAK_OF(net_busy_pct), .role = USE_UTILIZATION) \
    FIELD(system, net_rx_bytes_per_s, "RX/s", UNIT_BYTES_PER_SECOND, "Received from outside, counted once.", \
          TOTAL_OF(net_rx_bytes_per_s)) \
    FIELD(system, net_tx_bytes_per_s, "TX/s", UNIT_BYTES_PER_SECOND, "Sent to the outside, counted once.", \
          TOTAL_OF(net_tx_bytes_per_s)) \
    FIELD(system, net_bytes_per_s, "NET/s", UNIT_BYTES_PER_SECOND, "Received and sent together.", \
          TOTAL_OF(net_bytes_per_s)) \
    FIELD(system, net_drops_per_s, "DROP/s", UNIT_PER_SECOND, "Packets that the outer links and their queues dropped.", \
          TOTAL_OF(net_drops_per_s), .role = USE_SATURATION) \
    FIELD(system, net_errors_per_s, "NETERR/s", UNIT_PER_SECOND, "Bad packets and failed sends on the outer links.", \
          TOTAL_OF(net_errors_per_s), .role = USE_ERRORS)
// clang-format on

DECLARE_TABLE(system, SYSTEM_COLUMNS, SYSTEM_FIELDS);
