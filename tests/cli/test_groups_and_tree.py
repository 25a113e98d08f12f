"""--group-by, --tree and --tree-totals against sums made by hand."""

import pytest

MIB = 1 << 20


@pytest.fixture
def family(machine):
    """1 init ─ 10 shell ─ 20 java (3 threads, 10% + 20% + 30%) and 30 java (5%); 40 cron (8%)."""
    machine.processes.clear()
    machine.add_process(1, "init", res_bytes=4 * MIB)
    machine.add_process(10, "shell", uid=7, res_bytes=6 * MIB)
    big = machine.add_process(20, "java", ppid=10, uid=7, threads=3, res_bytes=100 * MIB)
    for index, thread in enumerate(big.threads):
        thread.use_cpu(user_pct=10 * (index + 1))
        thread.name, thread.last_cpu = ("gc", 1) if index > 0 else ("java", 0)
    machine.add_process(30, "java", ppid=10, uid=7, res_bytes=50 * MIB).main.use_cpu(user_pct=5)
    machine.add_process(40, "cron", res_bytes=2 * MIB, cgroup="/jobs").main.use_cpu(user_pct=8)
    return machine


def table(rows, *names):
    return [
        tuple(row[name] / MIB if name == "res_bytes" else row[name] for name in names)
        for row in rows
    ]


SUMS = ("members", "cpu_pct", "res_bytes")


@pytest.mark.parametrize(
    "arguments, field, expected",
    [
        (["name"], "name", [("java", 2, 65, 150), ("cron", 1, 8, 2), ("init", 1, 0, 4)]),
        (["program", "-H"], "program", [("java", 4, 65, 150), ("cron", 1, 8, 2)]),
        (["name", "-H"], "name", [("gc", 2, 50, 100), ("java", 2, 15, 150)]),
        (["uid", "-H"], "uid", [(7, 5, 65, 156), (0, 2, 8, 6)]),
        (["cgroup"], "cgroup", [("/", 4, 65, 160), ("/jobs", 1, 8, 2)]),
        (["CPU"], "last_cpu", [(1, 2, 50, 100), (0, 5, 23, 162)]),
        (["uid", "--filter=cpu_pct > 6"], "uid", [(7, 1, 60, 100), (0, 1, 8, 2)]),
        (["uid", "-i"], "uid", [(7, 3, 65, 156), (0, 2, 8, 6)]),
        (["uid", "-o-members"], "uid", [(0, 2, 8, 6), (7, 3, 65, 156)]),
        (["wait_channel"], "wait_channel", [(None, 5, 73, 162)]),
    ],
)
def test_groups_sum_their_members(usetop, family, arguments, field, expected):
    sample = usetop.sample(*family.sysroots(), "--top", len(expected), "--group-by", *arguments)
    (rows,) = [sample[name] for name in ("process", "thread") if name in sample]
    assert table(rows, field, *SUMS) == expected
    assert "pid" not in rows[0]


def test_groups_in_text_csv_and_sar(usetop, family):
    arguments = ["-b", *family.sysroots(2), "--group-by", "name", "--top", 1]
    titles, row = usetop.text(*arguments).split("\n\n")[-1].splitlines()[:2]
    assert titles.split()[:4] == ["NAME", "COUNT", "THR", "CPU%"]
    assert row.split()[:4] == ["java", "2", "4", "65.0"]
    assert usetop.text(*arguments, "--format=csv").startswith("time,name,members,threads,cpu_pct,")
    sar = usetop.text(*arguments, "--format=sar", "--fields=name,cpu_pct")
    assert sar.splitlines()[-1].split() == ["Average:", "java", "65.0"]


def test_what_makes_no_groups_is_refused(usetop):
    assert "not a text or label" in usetop.error("-b", "--group-by", "res_bytes")
    assert "not a text or label" in usetop.error("-b", "--group-by", "disk.name")
    assert "--group-by or --tree" in usetop.error("-b", "--group-by", "user", "--tree")


def tree(usetop, machine, *arguments):
    text = usetop.text("-b", *machine.sysroots(), "--fields=pid,name", "--tree", *arguments)
    return [line.strip() for line in text.split("NAME\n")[1].split("\n\n")[0].splitlines()]


def test_a_busy_child_lifts_its_branch(usetop, family):
    assert tree(usetop, family) == [
        "1  init",
        "10  |- shell",
        "20  |  |- java",
        "30  |  `- java",
        "40  `- cron",
    ]


def test_subtree_totals_count_memory_once(usetop, family):
    arguments = [*family.sysroots(), "--tree-totals", "--fields=tid,members,cpu_pct,res_bytes"]
    assert table(usetop.sample(*arguments)["process"], "tid", *SUMS)[:3] == [
        (1, 5, 73, 162),
        (10, 3, 65, 156),
        (20, 1, 60, 100),
    ]
    assert table(usetop.sample(*arguments, "-H")["thread"], "tid", *SUMS)[:4] == [
        (1, 7, 73, 162),
        (10, 5, 65, 156),
        (20, 3, 60, 100),
        (22, 1, 30, 100),
    ]


def test_children_of_hidden_parents_are_roots(usetop, family):
    expected = ["20  java", "1  init", "40  `- cron", "30  java"]
    assert tree(usetop, family, "--filter", "name != shell") == expected
    del family.processes[10]
    assert tree(usetop, family) == expected


def test_reused_pids_make_no_false_parent_and_no_endless_cycle(usetop, family):
    family.processes[10].main.start_ticks += 50
    assert tree(usetop, family)[0] == "20  java"
    family.processes[10].main.start_ticks -= 50
    family.processes[1].ppid = 20
    family.processes[40].ppid = 40
    assert sorted(int(line.split()[0]) for line in tree(usetop, family)) == [1, 10, 20, 30, 40]


def test_a_chosen_process_brings_its_descendants(usetop, family):
    family.add_process(50, "helper", ppid=30)
    expected = ["10  shell", "20  |- java", "30  `- java", "50     `- helper"]
    assert tree(usetop, family, "-p", 10) == expected
    family.processes[1].ppid = 40
    assert tree(usetop, family, "-p", 30) == ["30  java", "50  `- helper"]


def test_without_pss_a_sum_is_a_bound_that_the_machine_can_hold(usetop, machine):
    """The fake machine has 256M of files mapped."""
    for pid in range(100, 110):
        machine.add_process(pid, "postgres", res_bytes=204 * MIB, shared_bytes=200 * MIB)
    arguments = [*machine.sysroots(), "--group-by=name", "--filter=postgres"]
    (group,) = usetop.sample(*arguments)["process"]
    assert (group["res_bytes"], group["res_basis"]) == ((10 * 4 + 256) * MIB, "at-most")
    assert "at-most" in usetop.text("-b", *arguments)
