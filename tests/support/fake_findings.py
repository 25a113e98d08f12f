"""What `usetop check` finds on a fake machine."""

from support.fake_machine import sysroot_arguments

CGROUP2 = "30 1 0:26 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw\n"


def roots_over(machine, each_second=None, seconds=3):
    """The arguments for so many samples. each_second(second) changes the machine before each."""
    roots = []
    for second in range(seconds + 1):
        if each_second:
            each_second(second)
        roots.append(machine.snapshot())
        machine.advance()
    return sysroot_arguments(*roots)


def findings_over(usetop, machine, each_second=None, seconds=3):
    roots = roots_over(machine, each_second, seconds)
    return usetop.json("check", "--format", "json", *roots, status=None)[0]["finding"]


def alarms(findings):
    """The id, severity and subject of all but the notes."""
    return [(each["id"], each["severity"], each["subject"])
            for each in findings if each["severity"] != "note"]


def culprits(finding):
    return [culprit["name"] for culprit in finding["culprits"]]


def set_cgroup(machine, path, second, **files):
    """A v2 cgroup whose tasks run a little. In a file's name, _ stands for a dot."""
    machine.files["proc/self/mountinfo"] = CGROUP2
    for name, text in {"cpu_stat": f"usage_usec {1000 * (second + 1)}", **files}.items():
        machine.files[f"sys/fs/cgroup/{path}/{name.replace('_', '.')}"] = f"{text}\n"
