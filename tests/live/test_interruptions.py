"""usetop is stopped, the machine is suspended, or its clock is set."""

import os
import signal
import struct
import time
from datetime import datetime

import pytest
from pytest import approx

from support import probes
from support.workload import Workload
from support.samples import amount
from support.watch import Watch

HOUR = 3600

# Adds the seconds in a file to the two clocks that go on in suspend, for one process alone.
SHIFTED_CLOCKS = """
#include <fcntl.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock, struct timespec *time)
{
    struct { int wall, uptime; } shift = {0};
    const int file = open(getenv("SHIFT"), O_RDONLY);
    (void)!read(file, &shift, sizeof shift);
    close(file);
    const int status = syscall(SYS_clock_gettime, clock, time);
    time->tv_sec += clock == CLOCK_REALTIME ? shift.wall : 0;
    time->tv_sec += clock == CLOCK_BOOTTIME ? shift.uptime : 0;
    return status;
}
"""


@pytest.fixture
def workload(processes, program):
    return Workload(processes, [program("workload")])


def assert_work_is_seen(watch, workload):
    workload.do("main", "burn", 100)
    watch.row("process", lambda row: row["cpu_pct"] > 0.1, pid=workload.pid)


def test_after_a_stop_rates_use_the_time_that_passed(usetop, processes, workload):
    watch = Watch(processes, usetop.command("-p", workload.pid), seconds=1)
    watch.process.send_signal(signal.SIGSTOP)
    os.waitpid(watch.process.pid, os.WUNTRACED)
    workload.do("main", "burn", 300)
    time.sleep(3)
    watch.process.send_signal(signal.SIGCONT)
    sample = watch.until(lambda sample: sample["interval_seconds"] > 2)[-1]
    assert amount([sample], "cpu_pct", pid=workload.pid) / 100 == approx(0.3, rel=0.4)


@pytest.fixture
def shifted(usetop, processes, workload, tmp_path):
    """Batch mode, and a function that moves its clocks."""
    library = probes.build(tmp_path / "clocks.so", SHIFTED_CLOCKS, "-shared", "-fPIC")
    shift = tmp_path / "shift"

    def move(wall, uptime):
        (tmp_path / "new").write_bytes(struct.pack("ii", wall, uptime))
        (tmp_path / "new").rename(shift)

    move(0, 0)
    command = ["env", f"LD_PRELOAD={library}", f"SHIFT={shift}",
               *usetop.command("-p", workload.pid)]
    return Watch(processes, command, seconds=0.1), move


def hours_ahead(sample):
    return round((datetime.fromisoformat(sample["time"]).timestamp() - time.time()) / HOUR)


@pytest.mark.needs_command("gcc")
@pytest.mark.parametrize("hours", [-24, 24])
def test_the_wall_clock_is_set(shifted, workload, hours):
    watch, move = shifted
    move(wall=hours * HOUR, uptime=0)
    samples = watch.until(lambda sample: hours_ahead(sample) == hours)
    assert 0 < samples[-1]["interval_seconds"] < HOUR
    assert_work_is_seen(watch, workload)


@pytest.mark.needs_command("gcc")
def test_the_machine_is_suspended(shifted, workload):
    watch, move = shifted
    move(wall=HOUR, uptime=HOUR)
    sample = watch.until(lambda sample: sample["interval_seconds"] > HOUR)[-1]
    assert sample["interval_seconds"] == approx(HOUR, abs=60)
    watch.next()
    assert hours_ahead(watch.next()) == 1
    assert_work_is_seen(watch, workload)
