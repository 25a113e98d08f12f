"""usetop markers, on whole and damaged files and on processes."""

import os
import random
import re
import shutil
import subprocess

import pytest

from support import probes
from support.processes import read_line


@pytest.fixture
def marked(usetop, program):
    if "built without" in usetop.run("markers", program("marked"), status=None).stderr:
        pytest.skip("needs elfutils")
    return program("marked")


def markers(usetop, subject):
    listed = probes.result_of(usetop, "markers", subject)["marker"]
    return {row["name"]: row for row in listed if row["provider"] == "marked"}


def test_a_file(each_usetop, marked):
    found = markers(each_usetop, marked)
    assert {"guarded__start", "work__done", "work__start"} <= set(found)
    assert found["guarded__start"]["argument_count"] == 0
    assert found["work__start"]["file"] == str(marked)
    text = each_usetop.text("markers", marked)
    assert re.search(r"^  marked:work__start +arg1:int64 arg2:uint64$", text, re.MULTILINE)


@pytest.mark.needs_command("readelf", "python3")
def test_it_agrees_with_readelf(usetop, marked):
    listed = probes.result_of(usetop, "markers", "python3")["marker"]
    listed += markers(usetop, marked).values()
    for file in {row["file"] for row in listed}:
        notes = subprocess.run(["readelf", "-nW", file], capture_output=True, text=True).stdout
        ours = [row["name"] for row in listed if row["file"] == file for _ in range(row["sites"])]
        assert sorted(ours) == sorted(re.findall(r"Name: (\S+)", notes))


@pytest.mark.needs_command("gcc")
def test_libraries_of_a_file_and_of_a_process(usetop, marked, processes, tmp_path):
    note = (
        r'".pushsection .note.stapsdt,\"\",\"note\"; .4byte 8, 2f-1f, 3; .asciz \"stapsdt\";"'
        r'"1: .dc.a 0, 0, 0; .asciz \"marked\", \"odd\\033[2J\", \"4f@%xmm0 -2@[sp, 8]\";"'
        r'"2: .balign 4; .popsection"'
    )
    (tmp_path / "lib").mkdir()
    library = tmp_path / "lib/libown.so"
    probes.build(library, f"__asm__({note}); void own(void) {{}}", "-shared", "-fPIC")
    source = """
        #include <unistd.h>
        void own(void);
        int main(void) { own(); return write(1, "\\n", 1) + pause(); }
    """
    flags = (f"-L{library.parent}", "-lown", "-Wl,-rpath,$ORIGIN/lib")
    caller = probes.build(tmp_path / "caller", source, *flags)
    process = processes.start(caller)
    read_line(process)
    for subject in (caller, process.pid):
        (row,) = markers(usetop, subject).values()
        assert (row["file"], row["arguments"]) == (str(library), "arg1:float32 arg2:int16")
        assert "odd?[2J" in usetop.text("markers", subject)
    library.unlink()
    assert "libown.so" in probes.notes(probes.result_of(usetop, "markers", caller))


def test_a_process_whose_file_was_deleted(usetop, marked, processes, tmp_path):
    copy = shutil.copy(marked, tmp_path)
    process = processes.start(copy, "burst", 1, "wait", stdin=subprocess.PIPE)
    read_line(process)
    os.unlink(copy)
    assert "work__start" in markers(usetop, process.pid)


def test_what_is_no_program(usetop, marked, tmp_path):
    (tmp_path / "text").write_text("hello\n")
    (tmp_path / "cut").write_bytes(marked.read_bytes()[:5000])
    os.mkfifo(tmp_path / "fifo")
    for name, cause in {
        "text": "not an ELF",
        "cut": "cut short",
        "fifo": "not a regular file",
        "absent": "No such file",
        "": "Is a directory",
    }.items():
        assert cause in usetop.error("markers", tmp_path / name)
    assert "no process" in usetop.error("markers", 2**31 - 1)


@pytest.mark.needs_root
def test_another_users_process(unprivileged_usetop, marked):
    assert "Permission denied" in unprivileged_usetop.error("markers", os.getpid())


def test_a_damaged_note_is_told_and_the_rest_are_listed(usetop, marked, tmp_path):
    damaged = tmp_path / "damaged"
    damaged.write_bytes(marked.read_bytes().replace(b"stapsdt\0", b"stapsdx\0", 1))
    result = probes.result_of(usetop, "markers", damaged)
    assert "is damaged" in probes.notes(result)
    whole = probes.result_of(usetop, "markers", marked)
    sites = [sum(row["sites"] for row in each["marker"]) for each in (result, whole)]
    assert sites[0] == sites[1] - 1


def test_random_damage_never_crashes(usetop, marked, tmp_path):
    dice = random.Random(8)
    whole = marked.read_bytes()
    regions = [0, whole.index(b"stapsdt\0") - 12, len(whole) - 2000]
    for _ in range(40):
        content = bytearray(whole)
        for _ in range(12):
            content[dice.choice(regions) + dice.randrange(400)] = dice.choice([0, 1, 127, 255])
        (tmp_path / "damaged").write_bytes(content)
        result = usetop.run("markers", tmp_path / "damaged", status=None)
        assert (result.returncode, result.stderr.count("\n")) in ((0, 0), (1, 1))
