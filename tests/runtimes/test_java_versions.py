"""The long-term releases of OpenJDK, from conda-forge."""

import pytest

from support import java, java_checks, probes
from support.conda import installed


@pytest.fixture(scope="module", params=[11, 17, 21, 25])
def version(request):
    return request.param


@pytest.fixture(scope="module")
def programs(version):
    return installed(f"openjdk={version}") / "bin"


@pytest.fixture(scope="module")
def classes(usetop, programs, tmp_path_factory):
    probes.require(usetop)
    return java.compile_programs(programs / "javac", tmp_path_factory.mktemp("classes"))


@pytest.fixture
def jdk(usetop, processes, programs, classes):
    return java.Jdk(usetop, processes, programs / "java", classes)


@pytest.mark.parametrize("mode", java.SHARES_MODES)
def test_shares(jdk, mode):
    java_checks.check_shares_in_mode(jdk, mode)


@pytest.mark.parametrize("mode", java.CALLS_MODES)
def test_calls(jdk, mode):
    java_checks.check_calls(jdk, mode)


def test_replaced_classes(jdk):
    java_checks.check_replaced_classes(jdk, java.FIRST_COMPILER)


def test_a_deoptimized_frame(jdk, usetop):
    probes.require_bpf(usetop)
    java_checks.check_deoptimized(jdk)


def test_javac(jdk, tmp_path):
    java_checks.check_javac(jdk, tmp_path)


def test_a_virtual_thread_stands_on_its_carrier_and_shows_what_is_missing(jdk, version, programs):
    if version < 21:
        pytest.skip("has no virtual threads")
    source = java.FIXTURES / "java21" / "Virtual.java"
    probes.run_tool(programs / "javac", "-d", jdk.classes, source)
    stacks = jdk.stacks(jdk.start("Virtual").pid, thread="ForkJoinPool-1-")

    def is_right(frames):
        return "jdk.internal.vm.Continuation.run" in frames and (
            "[frames on the heap]" in frames or frames.count("com.shop.Virtual.descend") == 101)

    working = {frames: weight for frames, weight in stacks.items()
               if "com.shop.Virtual.work" in frames}
    assert java.percent(working, is_right) > 95
