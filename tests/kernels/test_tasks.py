"""The task readers against each other and against the kernel's own files."""

import itertools

from pytest import approx

from kernels.guest import DATA_DISK, EXACT_SECONDS, Workload, Watch
from support.samples import amount, only_row, rows

MIB = 1 << 20
READERS = ["proc", "taskstats", "bpf"]
SETTING = "/proc/sys/kernel/task_delayacct"
GAUGES = "pid,tid,ppid,name,uid,state,nice,priority,threads,res_bytes,virt_bytes,cpu_time_seconds"
RATES = "read_bytes_per_s,write_bytes_per_s,block_delay_pct,swapin_delay_pct,reclaim_delay_pct"


def watch_with(guest, reader, *arguments):
    sample = guest.sample("--task-reader", reader, "--tables", "collector,process", "-p", 1)
    collector = only_row(sample, "collector", name="tasks")
    assert collector["method"] == reader, collector
    return Watch(guest, "--task-reader", reader, *arguments)


def switch_delay_accounting_on(guest):
    """The usetop that did it, or None where there is no switch and it is always on."""
    if not guest.has(SETTING):
        return None
    assert guest.run(f"cat {SETTING}") == "0\n"
    switcher = Watch(guest, "--delay-accounting", "--fields", "system.cpus")
    assert guest.run(f"cat {SETTING}") == "1\n"
    return switcher


def time_spent_on_tasks(sample):
    return only_row(sample, "collector", name="tasks")["cpu_time_seconds"]


def reads_of_tasks(watch):
    """The new samples in which tasks were read, each with the time since the read before it.

    In a starved emulator the collector slows itself, and the other samples repeat its rates.
    """
    first = len(watch.samples)
    spent = time_spent_on_tasks(watch.catch_up()[-1])
    watch.until(lambda sample: time_spent_on_tasks(sample) != spent)
    reads, seconds = [], 0
    for index, (before, sample) in enumerate(itertools.pairwise(watch.samples), start=1):
        seconds += sample["interval_seconds"]
        if time_spent_on_tasks(sample) != time_spent_on_tasks(before):
            if index >= first:
                reads.append({**sample, "interval_seconds": seconds})
            seconds = 0
    return reads


def assert_readers_agree(guest, workload, worker, watches):
    workload.do("main", "burn", 200)
    workload.do("main", "transfer", 8)
    seen = [reads_of_tasks(watch) for watch in watches]
    run_seconds = int(guest.run(f"cat /proc/{workload.pid}/schedstat").split()[0]) / 1e9
    views = []
    for reader, samples in zip(READERS, seen):
        threads = [only_row(samples[-1], "thread", tid=tid) for tid in (workload.pid, worker)]
        main = threads[0]
        assert main["cpu_time_seconds"] == approx(run_seconds, abs=0.05), reader
        assert (main["nice"], main["state"], main["threads"]) == (5, "S", 2), reader
        for field in ("read_bytes_per_s", "write_bytes_per_s"):
            assert amount(samples, field) == approx(8 * MIB, rel=0.2), (reader, field)
        assert amount(samples, "block_delay_pct") > 0, reader
        views.append([[thread[name] for name in GAUGES.split(",")] for thread in threads])
    assert views[0] == views[1] == views[2]


def test_the_readers_agree(guest, slow_disk):
    guest.run(f"mke2fs /dev/{DATA_DISK} 32768 && blockdev --flushbufs /dev/{DATA_DISK}")
    guest.run(f"mount -t ext4 {slow_disk} /mnt", undo="umount /mnt")
    switcher = switch_delay_accounting_on(guest)
    guest.run("cd /mnt")
    workload = Workload(guest)
    guest.run(f"cd / && renice -n 5 -p {workload.pid}")
    worker = workload.do("worker", "rest")
    workload.do("main", "allocate", 8)
    workload.do("main", "transfer", 1)
    fields = f"{GAUGES},{RATES},collector.name,collector.cpu_time_seconds"
    options = ("-p", workload.pid, "--tables", "process,thread,collector", "--fields", fields)
    watches = [watch_with(guest, reader, *options, "-d", EXACT_SECONDS) for reader in READERS]
    assert_readers_agree(guest, workload, worker, watches)

    if switcher:
        guest.end(switcher.pid, "TERM")
        assert guest.run(f"cat {SETTING}") == "0\n"


def test_swap_in_and_reclaim_delays_are_decoded(guest, swapping_cgroup):
    switcher = switch_delay_accounting_on(guest)
    pid = guest.start("toucher 24", swapping_cgroup)
    for reader in ("taskstats", "bpf"):
        watch = watch_with(guest, reader, "-p", pid, "--fields", RATES)
        watch.until(lambda sample: any(row["swapin_delay_pct"] and row["reclaim_delay_pct"]
                                       for row in sample["process"]))
        guest.end(watch.pid)
    if switcher:
        guest.end(switcher.pid, "KILL")
        guest.until(lambda: guest.run(f"cat {SETTING}") == "0\n", "the setting to be put back")


def test_exit_records_show_a_process_that_no_sample_saw(guest):
    workload = Workload(guest)
    fields = "pid,ppid,name,exited,exit_status,cpu_time_seconds"
    watch = Watch(guest, "--filter", "workload", "--fields", fields)
    guest.run(f"kill -STOP {watch.pid}")
    child = workload.do("child", "burn", 100)
    guest.run(f"kill -CONT {watch.pid}")
    row = only_row(watch.until(lambda sample: rows(sample, pid=child, exited=True)), pid=child)
    assert (row["name"], row["ppid"], row["exit_status"]) == ("workload-child", workload.pid, 7)
    assert 0.05 < row["cpu_time_seconds"] < 5


def test_the_bpf_reader_tells_the_call_of_a_writer_that_is_stuck(guest):
    guest.run(f"mkfifo {(pipe := guest.new_path())}")
    reader = guest.start(f"sleep 100 <{pipe}")
    guest.start(f"sh -c 'exec yes >{pipe}'")
    watch = watch_with(guest, "bpf", "--tables", "holdup")
    watch.until(lambda sample: rows(sample, "holdup", holder_pid=reader))
