"""Where usetop profile finds the names of functions."""

import random
import re
import shutil
import socket
import struct
from pathlib import Path

import pytest

from support import probes
from support.probes import SPIN, build, run_tool, share
from support.processes import read_line

HIDDEN = f"""#include <time.h>
    static void hidden(void) {{ {SPIN} }}
    int main(void) {{ hidden(); return 0; }}"""

ENDLESS = """#include <stdio.h>
    void endless(void) { puts("running"); fflush(stdout); for (;;) {} }
    int main(void) { endless(); }"""


@pytest.fixture(autouse=True, scope="module")
def can_profile(usetop):
    probes.require(usetop)


def profile(usetop, *arguments, **options):
    return probes.result_of(usetop, "profile", *arguments, **options)


def hottest(result):
    return result["function"][0]


@pytest.mark.parametrize("flags", [["-no-pie"], ["-g", "-fno-asynchronous-unwind-tables"]])
def test_other_ways_of_linking(usetop, tmp_path, flags):
    result = profile(usetop, "--", build(tmp_path / "other", HIDDEN, *flags))
    assert hottest(result)["symbol"] == "hidden"
    assert share(result, "main") > 95


def test_a_stripped_function_is_one_row_and_no_server_is_asked(usetop, tmp_path):
    target = build(tmp_path / "stripped", HIDDEN, "-s")
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}"
        result = profile(usetop, "--", target, env={"DEBUGINFOD_URLS": url, "HOME": tmp_path})
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert re.fullmatch(r"stripped\+0x[0-9a-f]+", hottest(result)["symbol"])
    assert hottest(result)["total_pct"] > 95


def test_a_separate_debug_file_but_only_of_the_same_build(usetop, tmp_path):
    target = build(tmp_path / "split", HIDDEN, "-g", "-Wl,--build-id")
    debug = tmp_path / "split.debug"
    run_tool("objcopy", "--only-keep-debug", target, debug)
    run_tool("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", target)
    assert hottest(profile(usetop, "--", target))["symbol"] == "hidden"

    other = build(tmp_path / "other", HIDDEN.replace("hidden", "wrong"), "-Wl,--build-id=uuid")
    run_tool("objcopy", "--only-keep-debug", other, debug)
    assert hottest(profile(usetop, "--", target))["symbol"].startswith("split+0x")


def test_a_library_that_is_loaded_later(usetop, tmp_path):
    library = f"#include <time.h>\nvoid plugged_in(void) {{ {SPIN} }}"
    build(tmp_path / "late.so", library, "-shared", "-fPIC")
    host = f"""#include <dlfcn.h>
        int main(void) {{
            void *library = dlopen("{tmp_path}/late.so", RTLD_NOW);
            ((void (*)(void))dlsym(library, "plugged_in"))();
            return dlclose(library);
        }}"""
    result = profile(usetop, "--", build(tmp_path / "host", host, "-ldl"))
    assert (hottest(result)["symbol"], hottest(result)["object"]) == ("plugged_in", "late.so")
    assert share(result, "main") > 95


def test_the_vdso(usetop, tmp_path):
    source = """#include <time.h>
        int main(void) {
            struct timespec now;
            for (int turn = 0; turn < 10000000; turn++) clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
            return 0;
        }"""
    result = profile(usetop, "-F", 5000, "--", build(tmp_path / "clocks", source))
    assert "[vdso]" in {row["object"] for row in result["function"]}
    assert share(result, "main") > 90


def test_a_program_that_was_replaced_on_disk(usetop, tmp_path, processes):
    path = build(tmp_path / "upgraded", ENDLESS)
    target = processes.start(path)
    read_line(target)
    path.unlink()
    build(path, HIDDEN)
    row = hottest(profile(usetop, "-p", target.pid, "-t", 0.3))
    assert (row["symbol"], row["object"]) == ("endless", "upgraded")


@pytest.mark.needs_root
@pytest.mark.needs_command("unshare", "mount")
def test_another_mount_namespace(usetop, tmp_path, processes):
    target = build(tmp_path / "inside", ENDLESS, "-g")
    run_tool("objcopy", "--only-keep-debug", target, f"{target}.debug")
    run_tool("objcopy", "--strip-all", f"--add-gnu-debuglink={target}.debug", target)
    private = tmp_path / "private"
    private.mkdir()
    script = f"mount -t tmpfs none {private} && cp {target}* {private} && exec {private}/inside"
    process = processes.start("unshare", "--mount", "sh", "-c", script)
    read_line(process)
    assert not list(private.iterdir())
    assert hottest(profile(usetop, "-p", process.pid, "-t", 0.3))["symbol"] == "endless"


@pytest.mark.parametrize(
    "mangled, readable",
    [
        ("_ZN4shop6BasketIiE5totalEv", "shop::Basket<int>::total"),
        ("_ZN4shop6basket5total17h0123456789abcdefE", "shop::basket::total"),
        ("_RNvNtCs1234_4shop6basket5total", "shop::basket::total"),
    ],
)
def test_cpp_and_rust_names_are_demangled(usetop, tmp_path, mangled, readable):
    target = build(tmp_path / "mangled", HIDDEN.replace("hidden", mangled))
    assert hottest(profile(usetop, "--", target))["symbol"] == readable


@pytest.mark.needs_command("node")
def test_node_js(usetop, tmp_path):
    script = """
        function crunch(turns) {
            let sum = 0;
            for (let turn = 0; turn < turns; turn++) sum = (sum * 31 + turn) % 1000003;
            return sum;
        }
        while (process.cpuUsage().user < 900000) crunch(1000000);
        console.log(process.pid);"""
    arguments = ["--format=folded", "--output", tmp_path / "folded", "--", "node"]
    pid = usetop.text("profile", *arguments, "--perf-basic-prof", "-e", script, cwd=tmp_path)
    Path(f"/tmp/perf-{int(pid)}.map").unlink()
    stacks = [line.rsplit(" ", 1) for line in (tmp_path / "folded").read_text().splitlines()]
    whole = sum(int(weight) for stack, weight in stacks if re.search("node::Start.*crunch", stack))
    assert whole > 0.5 * sum(int(weight) for _, weight in stacks)


def sections_of(image):
    """The name, offset and size of each section of a 64-bit little-endian ELF file."""
    (start,) = struct.unpack_from("<Q", image, 0x28)
    count, names = struct.unpack_from("<HH", image, 0x3C)
    headers = [struct.unpack_from("<I20xQQ", image, start + 64 * index) for index in range(count)]
    text = image[headers[names][1]:]
    found = {text[name:].split(b"\0")[0].decode(): (at, size) for name, at, size in headers}
    return {**found, "headers": (start, 64 * count)}


@pytest.mark.parametrize("part", [".eh_frame", ".eh_frame_hdr", ".symtab", ".strtab", "headers"])
def test_a_damaged_binary_is_no_crash(usetop, tmp_path, part):
    image = bytearray(build(tmp_path / "whole", HIDDEN).read_bytes())
    if image[4:6] != b"\2\1":
        pytest.skip("needs a 64-bit little-endian machine")
    start, size = sections_of(bytes(image))[part]
    chance = random.Random(part)
    for _ in range(size // 4):
        image[start + chance.randrange(size)] = chance.randrange(256)
    damaged = Path(shutil.copy(tmp_path / "whole", tmp_path / "damaged"))
    damaged.write_bytes(image)
    rows = profile(usetop, "--", damaged)["function"]
    assert sum(row["self_pct"] for row in rows if row["object"] == "damaged") > 80


def test_a_truncated_binary_gives_addresses(usetop, tmp_path):
    target = build(tmp_path / "cut", HIDDEN)
    target.write_bytes(target.read_bytes()[:-1500])
    assert hottest(profile(usetop, "--", target))["symbol"].startswith("cut+0x")
