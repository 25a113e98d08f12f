"""A FUSE daemon that serves only sizes: fuse.py DELAYS FOLDER...

DELAYS are the seconds that each mount takes for its first answers, as in "0,3"; the last goes on
for all later ones, and "inf" is never. Its end aborts the mounts, which frees all who wait.
"""

import ctypes
import math
import os
import stat
import struct
import sys
import threading
import time

INIT, STATFS = 26, 17
ENOSYS = 38


def reply(device, unique, body=b"", error=0):
    os.write(device, struct.pack("IiQ", 16 + len(body), -error, unique) + body)


def serve(device, delays):
    while True:
        _, operation, unique = struct.unpack_from("IIQ", os.read(device, 1 << 20))
        if operation == INIT:
            reply(device, unique, struct.pack("IIIIHHI", 7, 22, 0, 0, 0, 0, 4096))
            continue
        delay = delays.pop(0) if len(delays) > 1 else delays[0]
        if delay == math.inf:
            os.write(1, b"asked\n")
        elif operation == STATFS:
            time.sleep(delay)
            reply(device, unique, struct.pack("5Q4I24x", 1000, 900, 900, 0, 0, 4096, 255, 4096, 0))
        else:
            reply(device, unique, error=ENOSYS)


def mount(point, mode=stat.S_IFDIR):
    """The descriptor on which its requests arrive."""
    device = os.open("/dev/fuse", os.O_RDWR)
    options = f"fd={device},rootmode={mode:o},user_id=0,group_id=0".encode()
    if ctypes.CDLL(None).mount(b"served", point.encode(), b"fuse", 0, options) != 0:
        sys.exit(print("refused"))
    return device


def main(delays, *folders):
    for folder in folders:
        device = mount(folder)
        threading.Thread(target=serve, args=(device, list(map(float, delays.split(","))))).start()
    print("mounted", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
