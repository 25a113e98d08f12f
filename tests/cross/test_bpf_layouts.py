"""Structures that a BPF program shares with usetop have to be laid out alike by both."""

import subprocess

from support.paths import TOP


def test_no_padding_is_left_to_the_compiler():
    """i386 aligns a 64-bit number to 4 bytes, and BPF to 8."""
    headers = list(TOP.glob("collectors/**/*layout.h"))
    assert headers
    command = ["gcc", "-fsyntax-only", "-Werror=padded", "-include", "linux/types.h",
               "-I.", "-Isrc", *headers]
    result = subprocess.run(command, cwd=TOP, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
