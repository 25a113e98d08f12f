"""What usetop must say of the Java programs on any JDK."""

import re

import pytest

from support.java import CALLS_MODES, FIRST_COMPILER, SHARES_MODES, SOURCES, methods_of, percent
from support.probes import notes, share


def check_shares(result):
    whole = share(result, "com.shop.Shares.main")
    for method, known in {"sixty": 60, "thirty": 30, "ten": 10, "forty": 40}.items():
        measured = 100 * share(result, f"com.shop.Shares.{method}") / whole
        assert measured == pytest.approx(known, abs=3)
    assert whole >= 0.99 * share(result, "JavaMain") > 0
    assert result["profile"]["cut_stacks"] <= 0.01 * result["profile"]["samples"]
    (sixty,) = [row for row in result["function"] if row["symbol"] == "com.shop.Shares.sixty"]
    assert (sixty["object"], sixty["line"], sixty["kind"]) == ("Shares.java", 9, "user")
    assert [call["symbol"] for call in sixty["callers"]] == ["com.shop.Shares.work"]
    assert "Java" not in notes(result)


def check_shares_in_mode(jdk, mode):
    flags, rounds = SHARES_MODES[mode]
    check_shares(jdk.profile(jdk.start("Shares", flags, [rounds]).pid, "-F", 2999))


def check_calls(jdk, mode):
    """No frame is skipped or made up, at whichever instruction of a call the sample falls."""
    stacks = jdk.stacks(jdk.start("Calls", CALLS_MODES[mode]).pid, "-F", 2999)
    right = re.compile(r"main( outer( middle( inner( leaf( lambda\S+)?)?)?)?)?")
    assert percent(stacks, lambda frames: right.fullmatch(methods_of(frames, "Calls"))) >= 99
    assert percent(stacks, lambda frames: "com.shop.Calls.leaf" in frames) > 3


def check_replaced_classes(jdk, flags):
    stacks = jdk.stacks(jdk.start("Churn", [*flags, "-XX:+UseSerialGC"]).pid, ticks=100)
    seen = {(methods_of(frames, "Churn"), int(number)) for frames in stacks
            for number in re.findall(r"shop\.Hot(\d+)\.spin", " ".join(frames))}
    assert len(seen) >= 2
    assert not [each for each in seen if each[0] == ("main odd", "main even")[each[1] % 2]]


def check_deoptimized(jdk):
    flags = [*FIRST_COMPILER, "-XX:CompileCommand=dontinline,*::compiled"]
    stacks = jdk.waits(jdk.start("Deoptimized", flags).pid, 0.1)
    (frames,) = [frames for frames in stacks if "com.shop.Deoptimized.main" in frames]
    assert methods_of(frames, "Deoptimized") == "main compiled inlined"
    assert "com.shop.Deoptimized$Step.take" in frames


def check_javac(jdk, folder):
    """The main thread is the only one called java that runs."""
    process = jdk.start("Compiling", words=["-d", folder, *SOURCES])
    stacks = jdk.stacks(process.pid, ticks=200)
    assert percent(stacks, lambda frames: any("tools.javac." in each for each in frames)) > 50
    assert percent(stacks, lambda frames: "com.shop.Compiling.main" in frames) > 90
