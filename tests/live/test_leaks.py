"""usetop leaks on programs that leak at known rates, and on their healthy twins."""

import os
import re
import signal
import sys
from pathlib import Path
from subprocess import PIPE

import pytest

from support import attached, probes
from support.processes import read_line
from support.waiting import wait_until

pytestmark = pytest.mark.needs_root

JEMALLOC = next(map(str, Path("/usr/lib").glob("*/libjemalloc.so.2")), "/usr/lib/libjemalloc.so.2")
HEALTHY = ("cache", "hold_a_second", "sawtooth", "hand_over", "map_briefly")
LEAKS = ("leak_calloc", "leak_aligned", "leak_posix_memalign", "leak_strdup", "leak_realloc",
         "leak_sometimes")
SECONDS = 3
MIB = 1 << 20

# Rounds a second, short-lived blocks in each, bytes, and ways: see tests/programs/leaking.c.
LOADS = {
    "slow": (20, 3, 256, *LEAKS, "ask_thread", *HEALTHY),
    "large": (10, 0, MIB, "leak_malloc", "leak_trimmed_mmap", "map_briefly"),
    "busy": (2000, 50, 256, "leak_malloc", "leak_more", "cache"),
    "slow twin": (20, 3, 256, *HEALTHY),
    "busy twin": (2000, 50, 256, "cache", "hold_a_second", "sawtooth"),
}


@pytest.fixture(autouse=True)
def _probe_works(usetop):
    probes.require(probes.require_bpf(usetop), "leaks")


@pytest.fixture
def leaking(program, processes):
    def start(*load, prefix=()):
        process = processes.start(*prefix, program("leaking"), 60, *load)
        assert read_line(process) == "ready"
        return process

    return start


def rates(result):
    return {row["symbol"]: row["bytes_per_s"] for row in result["leak"]}


def results_of(usetop, processes, leaking, names, prefix=()):
    """They run side by side, and keep their pace however busy the machine is."""
    with probes.real_time():
        targets = [leaking(*LOADS[name], prefix=prefix) for name in names]
        started = [attached.start(usetop, processes, "leaks", "-t", SECONDS, "-p", target.pid)
                   for target in targets]
    results = [attached.result_of(probe) for probe in started]
    for target in targets:
        processes.end(target)
    return results


def expect_slow_leaks(result):
    expected = dict.fromkeys((*LEAKS, "leak_malloc"), 20 * 256)
    assert rates(result) == pytest.approx(expected, rel=0.2)
    assert {row["basis"] for row in result["leak"]} == {"measured"}


def test_leaks_are_named_and_their_twins_are_not(usetop, processes, leaking):
    """A busy load can fill a CPU at real-time priority, so two at once would starve the machine."""
    slow, large, busy, slow_twin = results_of(usetop, processes, leaking,
                                              ("slow", "large", "busy", "slow twin"))
    (busy_twin,) = results_of(usetop, processes, leaking, ("busy twin",))
    expect_slow_leaks(slow)
    assert rates(large) == pytest.approx({"leak_malloc": 10 * MIB, "leak_trimmed_mmap": 10 * MIB},
                                         rel=0.2)
    assert list(rates(busy)) == ["leak_more", "leak_malloc"]
    assert rates(busy) == pytest.approx({"leak_more": 6000 * 256, "leak_malloc": 2000 * 256},
                                        rel=0.35)
    assert busy["leak"][0]["basis"] == "inferred" and busy["heap"]["watched_pct"] < 60
    assert (slow_twin["leak"], busy_twin["leak"]) == ([], [])


@pytest.mark.needs_path(JEMALLOC)
def test_jemalloc_in_namespaces_of_its_own(usetop, processes, leaking):
    prefix = ("unshare", "--mount", "--pid", "--fork", "env", f"LD_PRELOAD={JEMALLOC}")
    slow, twin = results_of(usetop, processes, leaking, ("slow", "slow twin"), prefix)
    expect_slow_leaks(slow)
    assert (slow["heap"]["allocator"], twin["leak"]) == ("libjemalloc.so.2", [])


# Transparent huge pages shift where the kernel puts mappings of these sizes.
MAPPINGS = """
#define _GNU_SOURCE
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>
enum { HUGE = 2 << 20, ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS };
void leak_directly(void) { syscall(SYS_mmap, 0L, 2L * HUGE, 1L, (long)ANONYMOUS, -1L, 0L); }
void fail_to_map(int file) { mmap(0, HUGE, PROT_EXEC, MAP_PRIVATE | MAP_GROWSDOWN, file, 0); }
void move_and_unmap(int flags, int file, long offset) {
    char *pages = mmap(0, 2 * HUGE, PROT_READ, flags, file, offset);
    char *moved = mremap(pages, HUGE, 4 * HUGE, MREMAP_MAYMOVE);
    munmap(pages + HUGE, HUGE);
    munmap(moved, 4 * HUGE);
}
int main(void) {
    int file = open("/proc/self/exe", O_RDONLY);
    for (int round = 0; round < 80; round++, usleep(20000)) {
        leak_directly();
        fail_to_map(file);
        move_and_unmap(ANONYMOUS, -1, 0);
        move_and_unmap(MAP_PRIVATE, file, getpagesize());
    }
}
"""


@pytest.mark.needs_command("gcc")
def test_mappings_that_fail_move_or_bypass_the_library(usetop, tmp_path):
    (tmp_path / "maps.c").write_text(MAPPINGS)
    probes.run_tool("gcc", tmp_path / "maps.c", "-o", tmp_path / "maps")
    with probes.real_time():
        folded = usetop.run("leaks", "--format", "folded", "--", tmp_path / "maps").stderr
    assert re.fullmatch(r"maps;.*;main;leak_directly;.* \d+\n", folded)


NEW = """
#include <stdexcept>
#include <string>
#include <unistd.h>
std::string *volatile last;
void remember() { last = new std::string(1000, 'x'); }
void complain() { throw std::runtime_error(std::string(1000, 'y')); }
int main() {
    for (int round = 0; round < 100; round++, usleep(20000)) {
        remember();
        try { complain(); } catch (const std::exception &) {}
    }
    return 7;
}
"""


@pytest.mark.needs_command("g++")
def test_a_command_in_cxx_as_folded_stacks(usetop, tmp_path):
    (tmp_path / "new.cc").write_text(NEW)
    probes.run_tool("g++", "-O1", "-fno-inline", tmp_path / "new.cc", "-o", tmp_path / "new")
    with probes.real_time():
        folded = usetop.run("leaks", "--format", "folded", "--", tmp_path / "new", status=7).stderr
    weights = re.findall(r"^new;.*;main;remember;(?:operator new|std::).* (\d+)$", folded, re.M)
    assert len(weights) == len(folded.splitlines())
    assert sum(map(int, weights)) == pytest.approx(50 * 1033, rel=0.3)


def test_a_collected_heap_is_called_one(usetop, processes):
    target = processes.start(sys.executable, "-c", "print(flush=True); input()", stdin=PIPE)
    read_line(target)
    result = probes.result_of(usetop, "leaks", "-t", 0.1, "-p", target.pid)
    assert result["heap"]["collected"] == "Python" and "tracemalloc" in probes.notes(result)


def has_breakpoints(pid):
    maps = Path(f"/proc/{pid}/maps").read_text()
    code = re.search(r"(\w+)-(\w+) r-xp (\w+) .* (\S*libc\.so.*)", maps)
    start, end, offset, path = code.groups()
    size = int(end, 16) - int(start, 16)
    with open(f"/proc/{pid}/mem", "rb") as memory, open(path, "rb") as file:
        return (os.pread(memory.fileno(), size, int(start, 16))
                != os.pread(file.fileno(), size, int(offset, 16)))


def test_only_the_target_has_breakpoints_and_only_meanwhile(usetop, processes, leaking):
    target, bystander = (leaking(1, 1, 256) for _ in range(2))
    probe = attached.start(usetop, processes, "leaks", "-t", 60, "-p", target.pid)
    wait_until(lambda: has_breakpoints(target.pid))
    assert not has_breakpoints(bystander.pid)
    probe.kill()
    wait_until(lambda: not has_breakpoints(target.pid))


def test_a_stopped_usetop_leaves_no_breakpoints_in_a_busy_target(usetop, processes, leaking):
    target = leaking(0, 1000, 256)
    target.send_signal(signal.SIGSTOP)
    probe = attached.start(usetop, processes, "leaks", "-t", 60, "-p", target.pid)
    assert has_breakpoints(target.pid)
    probe.send_signal(signal.SIGSTOP)
    target.send_signal(signal.SIGCONT)
    wait_until(lambda: not has_breakpoints(target.pid))


def test_it_needs_a_target_and_root(usetop, unprivileged_usetop):
    assert "name a target" in usetop.run("leaks", status=None).stderr
    refusal = unprivileged_usetop.run("leaks", "--", "true", status=1).stderr
    assert re.fullmatch(r"usetop: this probe needs root.*\n", refusal)
