"""The probes on the JDK that is installed, with programs whose stacks are known."""

import re
import shutil
from pathlib import Path

import pytest

from support import java, java_checks, probes
from support.probes import notes, share
from support.processes import read_line

pytestmark = pytest.mark.needs_command("java", "javac")


@pytest.fixture(scope="module")
def classes(usetop, tmp_path_factory):
    probes.require(usetop)
    return java.compile_programs("javac", tmp_path_factory.mktemp("classes"))


@pytest.fixture
def jdk(usetop, processes, classes):
    return java.Jdk(usetop, processes, "java", classes)


@pytest.mark.parametrize("mode", java.SHARES_MODES)
def test_shares(jdk, mode):
    java_checks.check_shares_in_mode(jdk, mode)


@pytest.mark.parametrize("mode", java.CALLS_MODES)
def test_every_instruction_of_a_call_has_its_whole_stack(jdk, mode):
    java_checks.check_calls(jdk, mode)


def test_loops_without_debug_information_count_for_the_caller_and_a_note_says_so(jdk):
    flags = [*java.SECOND_COMPILER, *java.INLINING, "-XX:+UseSerialGC"]
    result = jdk.profile(jdk.start("Shares", flags, [120]).pid, ticks=30)
    assert share(result, "com.shop.Shares.main") > 80
    assert share(result, "com.shop.Shares.ten") < 15
    assert share(result, "com.shop.Shares.thirty") < 35
    assert "-XX:+DebugNonSafepoints" in notes(result)


@pytest.mark.parametrize("flags", [java.INTERPRETED, java.FIRST_COMPILER], ids=["xint", "c1"])
def test_a_class_never_gets_the_name_of_the_one_that_takes_its_place(jdk, flags):
    java_checks.check_replaced_classes(jdk, flags)


def test_the_copy_grows_for_a_deep_stack(jdk):
    stacks = jdk.stacks(jdk.start("Deep", java.INTERPRETED).pid, thread="diver")
    depths = {frames.count("com.shop.Deep.descend") for frames in stacks
              if "java.lang.Thread.run" in frames}
    assert depths == {301}


@pytest.mark.needs_root
@pytest.mark.needs_command("unshare")
def test_in_a_container_with_a_jdk_of_its_own(jdk, tmp_path):
    home = Path(shutil.which("java")).resolve().parents[1]
    jdk.java = tmp_path / "bin" / "java"
    script = f'mount --rbind {home} {tmp_path} && mount -t tmpfs none {home} && exec "$@"'
    prefix = ["unshare", "--mount-proc", "--pid", "--kill-child", "sh", "-c", script, "sh"]
    outer = jdk.start("Shares", java.FIRST_COMPILER, [10], prefix).pid
    pid = int(Path(f"/proc/{outer}/task/{outer}/children").read_text())
    java_checks.check_shares(jdk.profile(pid, "-F", 2999))


def test_waits_tells_apart_methods_that_the_same_code_interprets(jdk, usetop):
    probes.require_bpf(usetop)
    stacks = jdk.waits(jdk.start("Waits", java.INTERPRETED).pid, 0.5)
    slowly, briefly = (java.percent(stacks, lambda frames: f"com.shop.Waits.{method}" in frames)
                       for method in ("slowly", "briefly"))
    assert slowly > briefly > slowly / 10


def test_a_deoptimized_frame_keeps_its_inlined_methods(jdk, usetop):
    probes.require_bpf(usetop)
    java_checks.check_deoptimized(jdk)


def test_why_names_the_method_that_waits_for_a_monitor(jdk, usetop):
    text = usetop.run("why", "-p", jdk.start("Waits").pid, "-t", 0.3).stdout
    assert "Java monitor" in text and "com.shop.Waits.checkout (Waits.java:15)" in text


@pytest.mark.parametrize("mode", ["interpreted", "c1"])
def test_why_names_the_hot_method_and_its_file(jdk, usetop, mode):
    flags, rounds = java.SHARES_MODES[mode]
    text = usetop.text("why", "-p", jdk.start("Shares", flags, [rounds]).pid, "-t", 0.6)
    assert re.search(r"in com.shop.Shares.(sixty|thirty|ten) \(Shares.java", text)


UNKNOWN_JVM = """#include <stdio.h>
    static void *no_entry[8];
    void *gHotSpotVMStructs = no_entry, *gHotSpotVMTypes = no_entry;
    long gHotSpotVMStructEntryArrayStride = 48, gHotSpotVMTypeEntryArrayStride = 40;
    void spin(void) {
        puts("running");
        fflush(stdout);
        for (volatile int turn = 0;; turn = 1 - turn) {}
    }"""


def test_an_unknown_jvm_gets_native_frames_and_a_note(jdk, processes, tmp_path):
    library = probes.build(tmp_path / "libjvm.so", UNKNOWN_JVM, "-shared", "-fPIC")
    source = "void spin(void); int main(void) { spin(); return 0; }"
    process = processes.start(probes.build(tmp_path / "java", source, library))
    assert read_line(process) == "running"
    result = jdk.profile(process.pid, ticks=10)
    assert share(result, "spin") > 90
    assert "Java methods have no names" in notes(result)
