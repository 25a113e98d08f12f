"""NFS mounts for a fake machine."""

from support.fake_counters import Counters
from support.fake_machine import sysroot_arguments

NUMBERS = "operations transmissions timeouts sent received queue_ms rtt_ms total_ms errors"
ROOT = ("20 1 8:1 / / rw - ext4 /dev/sda1 rw\n", "device /dev/sda1 mounted on / with fstype ext4\n")


class FakeMount:
    def __init__(self, source, point, minor, pid):
        self.source, self.minor, self.pid = source, minor, pid
        self.points = [point]
        self.operations = {name: Counters(NUMBERS)
                           for name in "NULL READ WRITE GETATTR ACCESS SEQUENCE".split()}
        self.bytes = Counters("read written direct_read direct_written from_server to_server a b")
        self.transport = Counters("port binds connects connect_time idle sends replies bad")

    def serve(self, name, per_second, rtt_ms, queue_ms=0, size=200):
        """So many operations end in each second."""
        self.operations[name].grow(
            operations=per_second, transmissions=per_second, rtt_ms=per_second * rtt_ms,
            sent=per_second * (size if name == "WRITE" else 150),
            received=per_second * (150 if name == "WRITE" else size),
            queue_ms=per_second * queue_ms, total_ms=per_second * (rtt_ms + queue_ms))
        requests = sum(each.per_second.get("operations", 0) for each in self.operations.values())
        self.transport.grow(sends=requests, replies=requests)
        if name in ("READ", "WRITE"):
            self.bytes.grow(**{"from_server" if name == "READ" else "to_server": per_second * size})
        return self

    def counters(self):
        return [self.bytes, self.transport, *self.operations.values()]

    def mountinfo(self):
        return "".join(f"{100 * self.minor + number} 20 0:{self.minor} / {point} rw - nfs4 "
                       f"{self.source} rw,vers=4.1,addr=192.0.2.9\n"
                       for number, point in enumerate(self.points))

    def mountstats(self):
        lines = ["opts:\trw,vers=4.1,hard,proto=tcp", "age:\t77",
                 "impl_id:\tname='a server\nwith: 1 2 3 4 5 6 7 8 9',domain='',date='0,0'",
                 f"bytes:\t{self.bytes.line()}", "RPC iostats version: 1.1  p/v: 100003/4 (nfs)",
                 f"xprt:\ttcp {self.transport.line()} 0 0 2 0 0", "per-op statistics",
                 *(f"{name:>12}: {each.line()}" for name, each in self.operations.items())]
        body = "".join(f"\t{line}\n" for line in lines)
        return "".join(f"device {self.source} mounted on {point} with fstype nfs4 statvers=1.1\n"
                       f"{body}\n" for point in self.points)


class FakeNfs:
    def __init__(self, machine):
        self.machine = machine
        self.mounts = []
        self.roots = []

    def mount(self, source="filer:/vol", point="/data", pid="self"):
        """With a pid, only that process has it."""
        self.mounts.append(FakeMount(source, point, 50 + len(self.mounts), pid))
        return self.mounts[-1]

    def block(self, pid, name, channel="rpc_wait_bit_killable"):
        thread = self.machine.add_process(pid, name).main
        thread.state, thread.wchan = "D", channel
        return thread

    def _snapshot(self):
        for pid in {"self", *(mount.pid for mount in self.mounts)}:
            own = [mount for mount in self.mounts if mount.pid == pid]
            self.machine.files |= {
                f"proc/{pid}/mountinfo": ROOT[0] + "".join(map(FakeMount.mountinfo, own)),
                f"proc/{pid}/mountstats": ROOT[1] + "".join(map(FakeMount.mountstats, own)),
            }
            if pid != "self":
                self.machine.links[f"proc/{pid}/ns/mnt"] = f"mnt:[{pid}]"
        self.roots.append(self.machine.snapshot())

    def sysroots(self, samples=1):
        """The arguments for all seconds so far, and so many more."""
        if not self.roots:
            self._snapshot()
        for _ in range(samples):
            self.machine.advance()
            for counters in (each for mount in self.mounts for each in mount.counters()):
                counters.advance(1)
            self._snapshot()
        return sysroot_arguments(*self.roots)
