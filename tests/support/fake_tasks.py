"""The processes and threads of a fake machine."""

import os

from support.fake_counters import TICKS_PER_SECOND, Counters

PAGE_BYTES = os.sysconf("SC_PAGE_SIZE")
IO_NAMES = "rchar wchar syscr syscw read_bytes write_bytes cancelled_write_bytes"
STATE_NAMES = {
    "R": "running",
    "S": "sleeping",
    "D": "disk sleep",
    "T": "stopped",
    "t": "tracing stop",
    "Z": "zombie",
    "I": "idle",
}
KERNEL_THREAD_FLAG = 0x00200000


def total(all_counters):
    return Counters(**{name: sum(each[name] for each in all_counters) for name in all_counters[0]})


class FakeThread:
    def __init__(self, tid, name, start_ticks):
        self.tid = tid
        self.name = name
        self.start_ticks = start_ticks
        self.state = "S"
        self.last_cpu = 0
        self.nice = 0
        self.policy = 0
        self.real_time_priority = 0
        self.wchan = "0"
        self.stat = Counters("minflt cminflt majflt utime stime cutime blkio_ticks")
        self.schedstat = Counters(run_ns=1_000_000, wait_ns=0, slices=1)
        self.switches = Counters("voluntary nonvoluntary")
        self.io = Counters(IO_NAMES)

    def use_cpu(self, user_pct=0, system_pct=0, wait_pct=0):
        """Makes every file that tells of CPU time agree on these shares of one CPU."""
        ticks_per_pct = TICKS_PER_SECOND / 100
        slices = 10 if user_pct or system_pct else 0
        self.stat.grow(utime=user_pct * ticks_per_pct, stime=system_pct * ticks_per_pct)
        self.schedstat.grow(
            run_ns=(user_pct + system_pct) * 1e7, wait_ns=wait_pct * 1e7, slices=slices
        )
        self.switches.grow(voluntary=slices)


class FakeProcess:
    """Its stat and io are the sums of its threads', as the kernel gives them."""

    def __init__(self, pid, name, start_ticks, threads=1, **attributes):
        self.pid = pid
        self.ppid = 0 if pid == 1 else 1
        self.uid = 0
        self.command = [f"/usr/bin/{name}"]  # Empty for a kernel thread.
        self.cgroup = "/"
        self.allowed_cpus = None  # A list such as "0-1"; by default all.
        self.res_bytes = 8 << 20
        self.shared_bytes = 2 << 20
        self.virt_bytes = 64 << 20
        self.swap_bytes = 0
        self.reaped_io = Counters(IO_NAMES)
        self.only_files = None  # Names, with no task folder: a crowd is then quick to write.
        self.threads = [FakeThread(pid + index, name, start_ticks) for index in range(threads)]
        assert attributes.keys() <= vars(self).keys(), f"unknown among {list(attributes)}"
        vars(self).update(attributes)

    @property
    def main(self):
        return self.threads[0]

    def counters(self):
        yield self.reaped_io
        for thread in self.threads:
            yield from (thread.stat, thread.schedstat, thread.switches, thread.io)

    def files(self, all_cpus):
        stat = total([thread.stat for thread in self.threads])
        io = total([self.reaped_io, *(thread.io for thread in self.threads)])
        folders = {f"proc/{self.pid}": self._task_files(self.main, stat, io, all_cpus)}
        for thread in [] if self.only_files else self.threads:
            files = self._task_files(thread, thread.stat, thread.io, all_cpus)
            folders[f"proc/{self.pid}/task/{thread.tid}"] = files
        return {
            f"{folder}/{name}": content
            for folder, files in folders.items()
            for name, content in files.items()
            if not self.only_files or name in self.only_files
        }

    def _task_files(self, thread, stat, io, all_cpus):
        sizes = (self.virt_bytes, self.res_bytes, self.shared_bytes, 0, 0, self.res_bytes, 0)
        return {
            "stat": self._stat(thread, stat),
            "statm": " ".join(str(size // PAGE_BYTES) for size in sizes) + "\n",
            "status": self._status(thread, all_cpus),
            "schedstat": thread.schedstat.line() + "\n",
            "io": io.listing(": "),
            "comm": thread.name + "\n",
            "cmdline": "".join(word + "\0" for word in self.command),
            "cgroup": f"0::{self.cgroup}\n",
            "wchan": thread.wchan,
        }

    def _stat(self, thread, stat):
        # By the numbers that proc(5) gives the fields.
        fields = {
            1: thread.tid,
            2: f"({thread.name})",
            3: thread.state,
            4: self.ppid,
            5: self.pid,
            6: self.pid,
            8: -1,
            9: 0 if self.command else KERNEL_THREAD_FLAG,
            10: stat["minflt"],
            11: stat["cminflt"],
            12: stat["majflt"],
            14: stat["utime"],
            15: stat["stime"],
            16: stat["cutime"],
            18: -1 - thread.real_time_priority if thread.real_time_priority else 20 + thread.nice,
            19: thread.nice,
            20: len(self.threads),
            22: thread.start_ticks,
            23: self.virt_bytes,
            24: self.res_bytes // PAGE_BYTES,
            25: 2**64 - 1,
            38: 17,
            39: thread.last_cpu,
            41: thread.policy,
            42: thread.stat["blkio_ticks"],
        }
        return " ".join(str(fields.get(number, 0)) for number in range(1, 53)) + "\n"

    def _status(self, thread, all_cpus):
        owner = "\t".join([str(self.uid)] * 4)
        sizes = {
            "VmSize": self.virt_bytes,
            "VmRSS": self.res_bytes,
            "RssAnon": self.res_bytes - self.shared_bytes,
            "RssFile": self.shared_bytes,
            "RssShmem": 0,
            "VmSwap": self.swap_bytes,
        }
        return Counters(
            Name=thread.name.replace("\\", "\\\\").replace("\n", "\\n"),
            State=f"{thread.state} ({STATE_NAMES[thread.state]})",
            Tgid=self.pid,
            Pid=thread.tid,
            PPid=self.ppid,
            Uid=owner,
            Gid=owner,
            **{name: f"{size // 1024:8} kB" for name, size in sizes.items() if self.command},
            Threads=len(self.threads),
            Cpus_allowed_list=self.allowed_cpus or all_cpus,
            voluntary_ctxt_switches=thread.switches["voluntary"],
            nonvoluntary_ctxt_switches=thread.switches["nonvoluntary"],
        ).listing(":\t")
