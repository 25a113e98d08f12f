"""Whole runs of each format and report, start included, beside the classic command for the job."""

import os
import statistics
import subprocess

from bench.crowd import MAIN_CROWD
from bench.scenarios import scenario
from support import paths

ROUNDS = 3
# Each covers three seconds. top and the like print their first sample at once, so they get four.
TOP = "top -b -n 4 -d 1"
FORMATS = [
    (f"-b -n 3 --format {name}", TOP) for name in ("text", "json", "csv", "openmetrics", "html")
]
# The classic checklist for the first minute, each command over the same three seconds.
TEN_COMMANDS = ("uptime; dmesg; vmstat 1 4; mpstat -P ALL 1 3; pidstat 1 3; iostat -xyz 1 3;"
                f" free -m; sar -n DEV 1 3; sar -n TCP,ETCP 1 3; {TOP}")
CHECK = ("check -t 3", TEN_COMMANDS)
PIDSTAT = ("-b -n 3 -i --tables process", "pidstat 1 3")
SINGLE_TABLES = [
    ("-b -n 3 --tables disk", "iostat -xy 1 3"),
    ("-b -n 3 --tables cpu", "mpstat -P ALL 1 3"),
    ("-b -n 3 --tables memory", "vmstat 1 4"),
    ("-n 3 --format sar", "sar -u -r -b -q 1 3"),
    (f"-b -n 3 --tables process -p {os.getpid()}", f"pidstat -p {os.getpid()} 1 3"),
]


def cpu_ms(program, arguments):
    """With that of its children, as sar has one."""
    process = subprocess.Popen([program, *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0 and arguments[0] != "check":
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return (usage.ru_utime + usage.ru_stime) * 1000


def median_cpu_ms(program, arguments):
    return statistics.median(cpu_ms(program, arguments) for _ in range(ROUNDS))


def peer_cpu_ms(commands):
    """The sum over commands that are joined by semicolons. None if one is not installed."""
    lines = [line.split() for line in commands.split(";")]
    programs = [paths.find_command(line[0]) for line in lines]
    if not all(programs):
        return None
    return sum(median_cpu_ms(program, line[1:]) for program, line in zip(programs, lines))


def compare_commands(bench, pairs, **target):
    peer_costs = {theirs: peer_cpu_ms(theirs) for theirs in {theirs for _, theirs in pairs}}
    for ours, theirs in pairs:
        peer = "ten commands" if theirs == TEN_COMMANDS else theirs.split()[0]
        if peer_costs[theirs] is None:
            bench.report.problem("skipped", f"{peer}: not installed")
            continue
        cost = median_cpu_ms(paths.usetop_binary(), ours.split())
        bench.report.row(f"CPU ms, {ours}", cost, peer, peer_costs[theirs], **target)


@scenario
def commands_quiet(bench):
    """Three seconds of each format and report, on this machine as it is"""
    compare_commands(bench, [*FORMATS, CHECK], times_less=2)
    compare_commands(bench, [PIDSTAT, *SINGLE_TABLES], times_less=1)


@scenario
def commands_crowd(bench):
    """Three seconds of each format and report, with 2,000 processes x 5 threads, 2% waking"""
    with bench.load(MAIN_CROWD):
        compare_commands(bench, [*FORMATS, CHECK], times_less=2)
        compare_commands(bench, [PIDSTAT], times_less=1)
