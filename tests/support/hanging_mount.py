"""A FUSE mount that shows a folder until it is told to stop answering.

The server is this file, run in a mount namespace of its own, so nothing else on the machine meets
the mount. Its end aborts the connection, which frees whatever waits on it.
"""

import ctypes
import errno
import os
import signal
import struct
import sys
from pathlib import Path

LOOKUP, FORGET, GETATTR, OPEN, READ, RELEASE, FLUSH, INIT, INTERRUPT, BATCH_FORGET = (
    1, 2, 3, 14, 15, 18, 25, 26, 36, 42)
UNANSWERED = {FORGET, INTERRUPT, BATCH_FORGET}
HEADER = struct.Struct("<IIQQ16x")

# The ways to hang. A request that the server has read cannot be ended even by SIGKILL.
WAYS = {
    "reads nothing": signal.SIGSTOP,
    "answers nothing": signal.SIGUSR1,
    "withholds content": signal.SIGUSR2,
    "withholds closing": signal.SIGHUP,
}


class HangingMount:
    """Shows `source` at `path`, for the commands that begin with `inside`."""

    def __init__(self, processes, source, path):
        self.path = path
        path.mkdir()
        self.server = processes.start("unshare", "--mount", sys.executable, __file__, source, path)
        assert self.server.stdout.readline() == b"mounted\n"
        self.inside = ["nsenter", f"--mount=/proc/{self.server.pid}/ns/mnt"]

    def hang(self, way):
        self.server.send_signal(WAYS[way])

    def resume(self):
        """After "reads nothing"."""
        self.server.send_signal(signal.SIGCONT)

    def abort(self):
        self.server.kill()
        self.server.wait()


class Server:
    def __init__(self, source):
        self.paths = [None, source]
        self.withheld = ()

    def attributes(self, node):
        status = self.paths[node].stat()
        return struct.pack("<6Q10I", node, status.st_size, *[0] * 7, status.st_mode, 1, *[0] * 5)

    def look_up(self, folder, name):
        path = self.paths[folder] / os.fsdecode(name.rstrip(b"\0"))
        if path not in self.paths:
            self.paths.append(path)
        node = self.paths.index(path)
        return struct.pack("<Q32x", node) + self.attributes(node)

    def answer(self, operation, node, body):
        if operation == INIT:
            return struct.pack("<4I4xI40x", 7, 31, 1 << 17, 0, 4096)
        if operation == LOOKUP:
            return self.look_up(node, body)
        if operation == GETATTR:
            return bytes(16) + self.attributes(node)
        if operation == OPEN:
            return bytes(16)
        if operation == READ:
            offset, count = struct.unpack_from("<8xQI", body)
            return self.paths[node].read_bytes()[offset:offset + count]
        if operation in (FLUSH, RELEASE):
            return b""
        raise OSError(errno.ENOSYS, "not served")

    def serve(self, device):
        while True:
            request = os.read(device, 1 << 17)
            _, operation, unique, node = HEADER.unpack_from(request)
            if operation in UNANSWERED or operation in self.withheld:
                continue
            try:
                error, body = 0, self.answer(operation, node, request[HEADER.size:])
            except OSError as failure:
                error, body = -failure.errno, b""
            os.write(device, struct.pack("<IiQ", 16 + len(body), error, unique) + body)


def main(source, path):
    server = Server(Path(source))
    withheld = {signal.SIGUSR1: range(64), signal.SIGUSR2: [READ], signal.SIGHUP: [FLUSH]}
    for number in withheld:
        signal.signal(number, lambda caught, _: setattr(server, "withheld", withheld[caught]))
    device = os.open("/dev/fuse", os.O_RDWR)
    options = f"fd={device},rootmode=40000,user_id=0,group_id=0,allow_other"
    assert ctypes.CDLL(None).mount(b"test", os.fsencode(path), b"fuse", 0, options.encode()) == 0
    print("mounted", flush=True)
    server.serve(device)


if __name__ == "__main__":
    main(*sys.argv[1:])
