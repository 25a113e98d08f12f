"""The options that people bring along from top."""

import csv

MIB = 1 << 20


def test_any_user_counts_the_real_one(usetop, machine):
    machine.add_process(70, "passwd")
    machine.add_process(80, "shell", uid=7)
    machine.files["proc/70/status"] = "Name:\tpasswd\nUid:\t7\t0\t0\t0\n"
    roots = machine.sysroots()

    def listed(*arguments):
        return {row["pid"] for row in usetop.sample(*roots, *arguments)["process"]} & {70, 80}

    assert (listed("-u7"), listed("-U7"), listed("-U0")) == ({80}, {70, 80}, {70})
    assert (listed("-u!7"), listed("-U!7")) == ({70}, set())


def test_cumulative_time_holds_that_of_reaped_children(usetop, machine):
    machine.add_process(70, "make").main.stat["cutime"] = 9000
    machine.add_process(80, "busy").main.use_cpu(user_pct=50)
    arguments = ["-b", *machine.sysroots(), "-o", "TIME", "--top", 1]
    assert "busy" in usetop.text(*arguments)
    titles, row = usetop.text(*arguments, "-S").split("\n\n")[-1].splitlines()[:2]
    cells = dict(zip(titles.split(), row.split()))
    assert (cells["NAME"], cells["CTIME"], "TIME" in cells) == ("make", "1:30.00", False)


def test_each_cpu_gets_a_line(usetop, machine):
    roots = machine.sysroots()
    assert "\ncpu\n" in usetop.text("-b1", *roots)
    assert "\ncpu\n" not in usetop.text("-b", *roots)
    lines = usetop.text("-b1", *roots, "--format=csv").splitlines()
    assert [row["cpu"] for row in csv.DictReader(lines)] == ["0", "1"]


def test_memory_is_summed_up_in_the_chosen_unit(usetop, machine):
    roots = machine.sysroots()
    memory = usetop.sample(*roots)["memory"]
    words = usetop.text("-b", *roots, "-E", "m").splitlines()[1].split()
    assert words[:5] == ["MiB", "Mem", ":", f"{memory['total_bytes'] / MIB:.1f}", "total,"]
    assert f" {memory['available_bytes'] // 1024} avail Mem" in usetop.text("-b", *roots, "-Ek")
    assert "not one of k, m, g" in usetop.error("-b", "-E", "x")
