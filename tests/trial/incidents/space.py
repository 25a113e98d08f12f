"""Filesystems that fill up."""

from trial import bystanders, gauges
from trial.score import Truth


def filled_by(stage, mount, culprit, details, least=0.95):
    """A logger there suffers, and a bigger writer elsewhere stands by."""
    bystanders.big_writer(stage)
    victim = stage.act("logger", "append", mount / "service.log", 1, 20)
    stage.prove(gauges.used_share(stage.here, mount), least=least)
    return Truth(("fs.",), [culprit], [victim], (str(mount),), details=details)


def deleted_file_held_open(stage):
    mount = stage.format(stage.quick_disk(stage.dice.randint(48, 96)))
    holder = stage.act("holder", "hold_file", mount / "rotated.log", 100)
    stage.shell(f"sync -f {mount}; rm {mount}/rotated.log")
    return filled_by(stage, mount, holder, ("rotated.log", "deleted"), least=0.9)


def debug_log_beside_a_larger_file(stage):
    """The larger file is open too, but has stopped growing."""
    mount = stage.format(stage.quick_disk(128))
    stage.act("database", "hold_file", mount / "table.db", 85)
    chatterer = stage.act("chatterer", "append", mount / "debug.log", 256, 16)
    return filled_by(stage, mount, chatterer, ("debug.log",), least=0.75)


def script_piles_up_dumps(stage):
    """No file of the culprit's stays open."""
    mount = stage.format(stage.quick_disk(128))
    stage.act("database", "hold_file", mount / "table.db", 85)
    script = stage.repeat(f"cp /bin/bash {mount}/dump$((n += 1)); sleep 0.25")
    return filled_by(stage, mount, script, ("dump",), least=0.75)


def session_files_use_up_the_inodes(stage):
    """Another process has a file open there, and writes far more."""
    mount = stage.tmpfs("size=256m,nr_inodes=2000")
    victim = stage.act("logger", "append", mount / "service.log", 4, 20)
    stage.shell(f"cd {mount}; seq -f old%g 1700 | xargs touch")
    maker = stage.act("sessions", "make_files", mount, 100)
    stage.prove(gauges.used_share(stage.here, mount, of_inodes=True), least=0.95)
    return Truth(("fs.",), [maker], [victim], (str(mount),))


INCIDENTS = [
    deleted_file_held_open, debug_log_beside_a_larger_file, script_piles_up_dumps,
    session_files_use_up_the_inodes,
]
