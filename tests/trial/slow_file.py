"""A FUSE daemon for one file that is as slow as a poor disk: slow_file.py FILE MIB SEEK RATE SYNC

A read or write takes SEEK seconds and goes at RATE MiB/s, and a sync takes SYNC seconds, but only
between SIGUSR1 and SIGUSR2. It ends when the file is unmounted and closed.
"""

import errno
import os
import signal
import struct
import sys
import time

from support import fuse
from support import hanging_mount as protocol

WRITE, FSYNC = 16, 20
MOST_BYTES = 128 << 10
BIG_WRITES, DIRECT_IO = 1 << 5, 1
REGULAR_FILE = 0o100600
TRANSFER = struct.Struct("<8xQI20x")


class SlowFile:
    def __init__(self, mib, seek_seconds, mib_per_second, sync_seconds):
        self.content = bytearray(b"\0") * (int(mib) << 20)  # Resident now, so that it never grows.
        self.seek_seconds = seek_seconds
        self.bytes_per_second = mib_per_second * (1 << 20)
        self.sync_seconds = sync_seconds
        self.is_slow = False

    def _take(self, seconds):
        if self.is_slow:
            time.sleep(seconds)

    def _transfer(self, operation, body):
        offset, count = TRANSFER.unpack_from(body)
        self._take(self.seek_seconds + count / self.bytes_per_second)
        if operation == protocol.READ:
            return self.content[offset:offset + count]
        self.content[offset:offset + count] = body[TRANSFER.size:]
        return struct.pack("<I4x", count)

    def answer(self, operation, body):
        """None for what it does not serve."""
        if operation in (protocol.READ, WRITE):
            return self._transfer(operation, body)
        if operation == FSYNC:
            self._take(self.sync_seconds)
        size = len(self.content)
        return {
            protocol.INIT: struct.pack("<4I4xI40x", 7, 31, 0, BIG_WRITES, MOST_BYTES),
            protocol.GETATTR: struct.pack("<Q8xQQ44xII20x", 3600, 1, size, REGULAR_FILE, 1),
            protocol.OPEN: struct.pack("<8xI4x", DIRECT_IO),
            **dict.fromkeys((FSYNC, protocol.FLUSH, protocol.RELEASE), b""),
        }.get(operation)

    def serve(self, device):
        while True:
            request = os.read(device, 2 * MOST_BYTES)
            _, operation, unique, _ = protocol.HEADER.unpack_from(request)
            if operation not in protocol.UNANSWERED:
                body = self.answer(operation, request[protocol.HEADER.size:])
                fuse.reply(device, unique, body or b"", errno.ENOSYS if body is None else 0)


def main(path, *figures):
    file = SlowFile(*map(float, figures))
    for number in (signal.SIGUSR1, signal.SIGUSR2):
        signal.signal(number, lambda caught, _: setattr(file, "is_slow", caught == signal.SIGUSR1))
    device = fuse.mount(path, REGULAR_FILE)
    print("mounted", flush=True)
    try:
        file.serve(device)
    except OSError as error:
        if error.errno not in (errno.ENODEV, errno.ECONNABORTED, errno.ENOENT):
            raise


if __name__ == "__main__":
    main(*sys.argv[1:])
