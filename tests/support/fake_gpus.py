"""GPUs for a fake machine, as the kernel's own drivers show them."""

from support.fake_counters import Counters

GIB = 1 << 30


class FakeGpu:
    def __init__(self, machine, number=0, driver="amdgpu", **files):
        self.machine = machine
        self.address = f"0000:{number + 3:02x}:00.0"
        self.driver = driver
        self.node = f"renderD{128 + number}"
        self._folder = f"sys/class/drm/card{number}"
        self.set(uevent=f"DRIVER={driver}\nPCI_SLOT_NAME={self.address}", **files)
        self.write(f"device/drm/{self.node}/dev", f"226:{128 + number}")

    def write(self, path, value):
        self.machine.files[f"{self._folder}/{path}"] = f"{value}\n"

    def set(self, **files):
        for name, value in files.items():
            self.write(f"device/{name}", value)

    def set_sensors(self, **files):
        for name, value in files.items():
            self.write(f"device/hwmon/hwmon4/{name}", value)

    def open(self, pid, client_id, number=5, lines="", **engine_pct):
        """Returns the busy nanoseconds of the client's engines."""
        engines = Counters(**dict.fromkeys(engine_pct, 10**9))
        engines.grow(**{name: share * 10**7 for name, share in engine_pct.items()})
        self.machine.more_counters.append(engines)
        self.share(pid, client_id, number, lines, engines)
        return engines

    def share(self, pid, client_id, number, lines, engines):
        self.machine.links[f"proc/{pid}/fd/{number}"] = f"/dev/dri/{self.node}"
        self.machine.files[f"proc/{pid}/fdinfo/{number}"] = lambda: (
            f"pos:\t0\nflags:\t02100002\ndrm-driver:\t{self.driver}\n"
            f"drm-client-id:\t{client_id}\ndrm-pdev:\t{self.address}\n{lines}"
            + "".join(f"drm-engine-{name}:\t{busy} ns\n" for name, busy in engines.items()))


def amd_gpu(machine, busy_pct, used_gib=4, total_gib=16, number=0):
    return FakeGpu(machine, number, gpu_busy_percent=busy_pct,
                   mem_info_vram_used=round(used_gib * GIB), mem_info_vram_total=total_gib * GIB)


def vram(gib):
    return f"drm-memory-vram:\t{round(gib * (1 << 20))} KiB\ndrm-memory-gtt:\t2048 KiB\n"
