"""Which tables, rows and fields batch mode prints, and in what order."""

import csv
import io

import pytest

SCREENS = ["overview", "cpu", "memory", "disk", "network", "irq", "threads"]


@pytest.fixture
def roots(machine):
    machine.add_process(20, "busy", uid=1000, threads=2).threads[1].use_cpu(user_pct=70)
    machine.add_process(30, "large", uid=1001, res_bytes=900 << 20).main.use_cpu(system_pct=5)
    machine.add_process(40, "idle", uid=1000, command=["idle", "--for", "ever"])
    machine.add_disk("sdb", 8, 16).grow(reads=100, read_sectors=2048, busy_ms=400)
    return machine.sysroots(samples=2)


def tables_of(sample):
    return list(sample)[2:]


def task_rows(text):
    """The first sample's task list, as a dictionary by title for each row."""
    block = next(block for block in text.split("\n\n") if block.split()[0] in ("PID", "TID"))
    titles, *rows = block.splitlines()
    titles = titles.split()
    return [dict(zip(titles, row.split(None, len(titles) - 1))) for row in rows]


def test_json_has_a_key_for_each_table_and_threads_on_request(usetop, roots):
    sample = usetop.sample(*roots)
    assert list(sample)[:2] == ["time", "interval_seconds"]
    assert all(isinstance(sample[name], dict) for name in ("system", "memory", "tcp"))
    assert all(isinstance(sample[name], list) for name in ("cpu", "disk", "process", "finding"))
    assert not {"thread", "culprit", "socket"} & set(sample)
    assert set(usetop.sample("-H", *roots)) == set(sample) | {"thread"}


def test_json_gives_every_row_and_every_declared_field(usetop, roots):
    sample = usetop.sample("-H", *roots)
    assert [disk["name"] for disk in sample["disk"]] == ["sda", "sdb"]
    assert sample["process"][-1]["command"] == "idle --for ever"
    assert sample["process"][-1]["kernel"] is False
    for table in ("disk", "process", "thread"):
        declared = [each["name"] for each in usetop.json("fields", "--format", "json", table)]
        assert all(list(row) == declared for row in sample[table])


@pytest.mark.parametrize(
    "arguments, expected",
    [
        (["--fields", "name,pid"], {"process": ["name", "pid"]}),
        (["--fields", " PID, %CPU,,pid"], {"process": ["pid", "cpu_pct"]}),
        (["-H", "--fields", "tid"], {"thread": ["tid"]}),
        (["--fields", "disk.name", "--fields", "pid"], {"disk": ["name"], "process": ["pid"]}),
        (
            ["--fields", "name,queue_length", "--tables", "net,disk,net"],
            {"net": ["name"], "disk": ["name", "queue_length"]},
        ),
    ],
)
def test_fields_choose_keys(usetop, roots, arguments, expected):
    sample = usetop.sample(*arguments, *roots)
    assert {table: list(sample[table][0]) for table in tables_of(sample)} == expected


@pytest.mark.parametrize(
    "arguments, pids",
    [
        ([], [20, 30, 1, 40]),
        (["-i"], [20, 30]),
        (["--top", 1], [20]),
        (["-p", "40,1", "-p", "30 999"], [30, 1, 40]),
        (["-u", 1000], [20, 40]),
        (["-u", "root"], [1]),
        (["-u", "!1000"], [30, 1]),
        (["-o", "RES"], [30, 20, 1, 40]),
        (["-o", "%MEM", "--top", 1], [30]),
        (["-o", "pid"], [1, 20, 30, 40]),
        (["-o", "+PID"], [40, 30, 20, 1]),
        (["-o", "-%CPU"], [1, 40, 30, 20]),
        (["-o", "name"], [20, 40, 1, 30]),
    ],
)
def test_options_choose_and_order_tasks_in_every_format(usetop, roots, arguments, pids):
    assert [row["pid"] for row in usetop.sample(*arguments, *roots)["process"]] == pids
    assert [int(row["PID"]) for row in task_rows(usetop.text(*arguments, *roots))] == pids
    table = csv.DictReader(io.StringIO(usetop.text("--format=csv", "-n1", *arguments, *roots)))
    assert [int(row["pid"]) for row in table] == pids


def test_a_pid_brings_all_its_threads(usetop, roots):
    assert [row["TID"] for row in task_rows(usetop.text("-Hp", 20, *roots))] == ["21", "20"]


def test_top_follows_the_table_that_is_sorted(usetop, roots):
    sample = usetop.sample("-o", "disk.busy_pct", "--top", 1, *roots)
    assert [disk["name"] for disk in sample["disk"]] == ["sdb"]
    assert len(sample["process"]) == 4


def test_csv_has_one_header_and_leaves_unknown_empty(usetop, roots):
    text = usetop.text("--format", "csv", "--fields", "disk.name,read_await_seconds,r/s", *roots)
    header, *rows = csv.reader(io.StringIO(text))
    assert header == ["time", "name", "read_await_seconds", "reads_per_s"]
    assert [row[1:] for row in rows] == [["sda", "", "0"], ["sdb", "0", "100"]] * 2
    assert rows[0][0] == rows[1][0] < rows[2][0]


def test_text_shows_names_and_with_c_command_lines(usetop, roots):
    assert task_rows(usetop.text(*roots))[-1]["NAME"] == "idle"
    assert task_rows(usetop.text("-c", *roots))[-1]["COMMAND"] == "idle --for ever"


def test_text_leaves_out_idle_devices_unless_all(usetop, roots):
    text = usetop.text("--screen", "disk", *roots)
    assert "\nsdb " in text and "\nsda " not in text and "1 idle not shown" in text
    assert "\nsda " in usetop.text("--screen", "disk", "--all", *roots)


def test_the_overview_names_the_busiest_disk(usetop, roots):
    (line,) = [each for each in usetop.text("-n1", *roots).splitlines() if each.startswith("Disk")]
    assert line.split()[1:4] == ["40%", "on", "sdb"]


def test_a_screen_sorts_tasks_by_its_resource(usetop, roots):
    first = task_rows(usetop.text("--screen", "memory", *roots))[0]
    assert (first["PID"], first["RES"]) == ("30", "900M")


def test_the_sorted_column_is_shown(usetop, roots):
    assert task_rows(usetop.text("-o", "uid", "-w", 40, *roots))[-1]["UID"] == "1001"


@pytest.mark.parametrize("screen", SCREENS)
@pytest.mark.parametrize("width", [40, 80, 132])
def test_every_screen_fits_its_width(usetop, roots, screen, width):
    lines = usetop.text("--screen", screen, "--all", "-c", "-w", width, *roots).splitlines()
    assert len(lines) > 10
    assert [line for line in lines if len(line) > width or line != line.rstrip()] == []


def test_text_says_once_why_something_is_unknown(usetop, machine):
    machine.files["proc/diskstats"] = None
    text = usetop.text("--screen", "disk", *machine.sysroots(samples=3))
    assert text.count("disk (unknown)") == 3
    assert text.count("proc/diskstats") == 1


def test_only_what_is_printed_is_collected(usetop, roots):
    collectors = usetop.sample("--tables", "collector,disk", *roots)["collector"]
    states = {each["name"]: each["state"] for each in collectors}
    assert list(states.values()).count("ok") == 1 and "idle" in states.values()


def test_the_collector_table_alone_tells_of_the_usual_collectors(usetop, roots):
    collectors = usetop.sample("--tables", "collector", *roots)["collector"]
    states = {each["name"]: each["state"] for each in collectors}
    assert [states[name] for name in ("stat", "disks", "sockets")] == ["ok", "ok", "idle"]


def test_delays_are_explained_only_where_they_are_shown(usetop, machine):
    machine.files["proc/sys/kernel/task_delayacct"] = "0\n"
    roots = machine.sysroots()
    assert "delays are not measured" in usetop.text("--fields", "pid,block_delay_pct", *roots)
    assert "delays" not in usetop.text(*roots)


def test_a_row_does_not_depend_on_its_neighbours(usetop, machine):
    machine.add_process(10, "one", threads=3, uid=5).threads[1].io.grow(write_bytes=8192)
    machine.add_process(20, "two", threads=3, res_bytes=1 << 30).reaped_io.grow(read_bytes=4096)
    machine.files["proc/20/task/21/io"] = None
    arguments = ["--tables", "thread", "-o", "tid", *machine.sysroots()]
    together = usetop.sample(*arguments)["thread"]
    assert [row["write_bytes_per_s"] for row in together] == [0, 0, 8192, 0, 0, None, 0]
    for row in together:
        assert usetop.sample("-p", row["tid"], *arguments)["thread"][0] == row


@pytest.mark.parametrize("table", ["process", "thread", "disk", "net", "cpu"])
def test_a_pipe_gets_every_usual_column(usetop, machine, table):
    arguments = (*machine.sysroots(), "-b", "--all", "--tables", table)
    assert usetop.text(*arguments).split() == usetop.text(*arguments, "-w").split()
