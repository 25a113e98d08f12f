"""How long sorting, filtering, the tree and grouping take to answer."""

from pathlib import Path
from statistics import median

from bench.crowd import Crowd
from bench.measure import MonitorFailed, watch
from bench.scenarios import scenario
from support import paths

ROUNDS = 3
SCANNING_ROUNDS = 8
SILENCE_SECONDS = 0.1
SCANNING = "help, while it samples"
END = "\x1bOF"
HOME = "\x1bOH"
ERASE_LINE = "\x15"

# What is timed: the keys that lead up to it, its own keys, and those that undo it.
STEPS = {
    "sort by memory": ("", "M", "N"),
    "sort by CPU, reversed": ("PI", "I", "N"),
    "sort by name, and go to the end": ("oname\r", END, HOME + "N"),
    "search for what is not there": ("/", "xyzzy", "\r"),
    "filter by text": ("\\", "crowd", ERASE_LINE + "\r"),
    "filter by condition": ("\\res > 1k and cpu_pct < ", "5", ERASE_LINE + "\r"),
    "filter by pattern": ("\\command ~ 'thre.ds [0-9]+", "'", ERASE_LINE + "\r"),
    "tree": ("", "t", "t"),
    "tree by CPU, with totals": ("P", "S", "tN"),
    "group by program": ("Gprogram", "\r", "Gnothing\r"),
    "group by process": ("Gpid", "\r", "Gnothing\r"),
}
# htop's keys for an order or the tree only mark it until the next scan. Reversing sorts at once,
# and by CPU is its quickest: by memory it takes seconds.
HTOP_STEPS = {
    "sort by CPU, reversed": ("PI", "I", "N"),
    "filter by text": ("\\", "crowd", "\x7f" * 5 + "\r"),
}
# Each of these steps must be twice as quick as that one of htop.
RACES = {
    "sort by memory": "sort by CPU, reversed",
    "sort by CPU, reversed": "sort by CPU, reversed",
    "sort by name, and go to the end": "sort by CPU, reversed",
    "filter by text": "filter by text",
}


def slowest_answer_ms(watched, keys):
    """The screen is paused, so whatever it sends is an answer."""
    slowest = 0
    for key in [keys] if keys.startswith("\x1b") else keys:
        slowest = max(slowest, watched.ms_to_answer(key))
        settle(watched, "")
    return slowest


def is_running(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "R"


def settle(watched, keys):
    watched.type(keys)
    silence = SILENCE_SECONDS * (1 + len(keys) / 5)
    while watched.read(silence) is not None or is_running(watched.pid):
        pass


def await_tasks(watched, command):
    """htop draws nothing before it has read them, but may then lead with other idle ones."""
    watched.ms_until_it_shows(b"PID" if Path(command[0]).name == "htop" else b"crowd")


def time_steps(command, home, pause_key, steps):
    """The time of each round, by step."""
    answers = {name: [] for name in steps}
    with watch(command, {"HOME": home}, on_terminal=True) as watched:
        await_tasks(watched, command)
        watched.drain(2)
        watched.type(pause_key)
        watched.drain(2)
        for name, (before, timed, after) in steps.items():
            for _ in range(ROUNDS):
                settle(watched, before)
                answers[name].append(slowest_answer_ms(watched, timed))
                settle(watched, after)
    return answers


def time_help(command, home, shown_by_help):
    """The monitor samples ten times a second, so the key meets every part of a scan."""
    answers = []
    with watch(command, {"HOME": home}, on_terminal=True) as watched:
        await_tasks(watched, command)
        for _ in range(SCANNING_ROUNDS):
            watched.drain(SILENCE_SECONDS * 1.3)
            answers.append(watched.ms_to_show("h", shown_by_help))
            watched.ms_to_show("h", b"USER")
    return answers


@scenario
def browsing(bench):
    """The slowest answer to a key in ms, with 6,000 processes x 5 threads listed"""
    usetop = [paths.usetop_binary(), "--screen", "threads", *bench.usetop_arguments]
    htop = paths.find_command("htop")
    try:
        with bench.load(Crowd(processes=6000, threads=5)):
            ours = time_steps(usetop, bench.folder, "p", STEPS)
            theirs = time_steps([htop], bench.folder, "Z", HTOP_STEPS) if htop else {}
            ours[SCANNING] = time_help([*usetop, "-d", "0.1"], bench.folder, b"Searching")
            if htop:
                theirs[SCANNING] = time_help([htop, "-d", "1"], bench.folder, b"Released")
    except MonitorFailed as failure:
        bench.report.problem("failed", str(failure))
        return
    for name, rounds in ours.items():
        bench.report.row(name, max(rounds), "htop", max(theirs.get(name, []), default=None),
                         at_most=50)
    for name, peer_step in RACES.items():
        bench.report.row(f"{name}, median", median(ours[name]), "htop",
                         median(theirs[peer_step]) if htop else None, times_less=2)
