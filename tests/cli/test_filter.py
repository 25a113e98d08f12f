"""--filter: which rows an expression keeps, and how it is refused."""

import csv
import os
import pwd

import pytest

MIB = 1 << 20


@pytest.fixture
def roots(machine):
    """pid  name      user  CPU%  RES    read/s
    10   postgres  70    7     2G     unknown
    20   postgres  70    60    100M   0
    30   nginx     33    0     8M     4M
    40   日本語    0     2     8M     0
    50   kworker/0 0     0     (a kernel thread)
    """
    machine.processes.clear()
    machine.add_process(10, "postgres", uid=70, res_bytes=2048 * MIB).main.use_cpu(user_pct=7)
    machine.files["proc/10/io"] = machine.files["proc/10/task/10/io"] = None
    machine.add_process(20, "postgres", uid=70, res_bytes=100 * MIB).main.use_cpu(user_pct=60)
    nginx = machine.add_process(30, "nginx", uid=33, threads=2)
    nginx.command = ["nginx:", "worker", "(1)", "--type=edge", 'say "hi"']
    nginx.threads[1].name = "pool"
    nginx.main.io.grow(read_bytes=4 * MIB)
    machine.add_process(40, "日本語").main.use_cpu(user_pct=2)
    machine.processes[40].main.nice = -5
    machine.processes[40].main.state = "R"
    machine.add_process(50, "kworker/0", command=[], res_bytes=0, shared_bytes=0)
    machine.disks["sda"].grow(reads=10, busy_ms=600)
    return machine.sysroots()


KEPT = {
    'cpu_pct > 5 and name == "postgres"': [10, 20],
    "cpu_pct>7": [20],
    "CPU% >= 7%": [10, 20],
    "%CPU = 7": [10],
    "cpu_pct <= 2 && cpu_pct != 0": [40],
    "cpu_pct > 6,5": [10, 20],
    "res_bytes > 1G": [10],
    "RSS >= 100 MiB AND res < 0.5g": [20],
    "read_bytes_per_s >= 4M/s": [30],
    "cpu_time_seconds > 500ms": [20],
    "age_seconds > 2000h": [],
    "nice<-1": [40],
    "state = R": [40],
    "user == 70": [10, 20],
    "name = 'nginx' || name = “日本語”": [30, 40],
    "name = post*": [10, 20],
    'name = "post*"': [],
    "name ~ ^(NG|kw)": [30, 50],
    "(name !~ x$|s$)": [40, 50],
    "command contains WORKER": [30, 50],
    r'command contains "say \"hi"': [30],
    "pid == 30 or pid == 10 and cpu_pct > 50": [30],
    "(pid == 30 or pid == 20) and cpu_pct > 50": [20],
    "not (cpu_pct > 0 or kernel)": [30],
    "kernel": [50],
    "kernel == no and !postgres": [30, 40],
    # An unknown value passes no test, however it is negated; other tests still count.
    "read_bytes_per_s < 1M and uid = 70": [20],
    "not read_bytes_per_s > 1M and uid = 70": [20],
    "read_bytes_per_s != 5 and uid = 70": [20],
    "not (read_bytes_per_s > 1M or uid != 70)": [20],
    "read_bytes_per_s > 1M or pid == 10": [10, 30],
    "not (read_bytes_per_s > 1M and pid != 10)": [10, 20, 40, 50],
    # What people type first.
    "cpu > 5": [10, 20],
    "mem > 1G": [10],
    "mem > 5%": [10],
    "MEM>5": [10],
    "memory >= 104857600": [10, 20],
    "res > 5M and read > 1 MB": [30],
    "time > 0:00.5": [20],
    "age > 1h30m or cpu > 50": [20],
    "user = 0, 33": [30, 40, 50],
    "pid = 10,30": [10, 30],
    "pid != 10,30": [20, 40, 50],
    "name in (nginx, 'kworker/0')": [30, 50],
    "name not in (post*,ng*)": [40, 50],
    "state = sleeping": [10, 20, 30, 50],
    "status = Running": [40],
    "state = r,zombie": [40],
    "post*": [10, 20],
    "ost*": [],
    "*GRES": [10, 20],
    '"post*"': [],
    "^ng.*x$": [30],
    # Plain text.
    "POSTG": [10, 20],
    " worker (1) ": [30],
    "--type=edge": [30],
    "40": [40],
    "本": [40],
    "nginx|postgres": [10, 20, 30],
    "postgres and cpu_pct > 50": [20],
    "": [10, 20, 30, 40, 50],
}


def test_what_each_filter_keeps(usetop, roots):
    def kept(text):
        return sorted(row["pid"] for row in usetop.sample(*roots, f"--filter={text}")["process"])

    assert {text: kept(text) for text in KEPT} == KEPT


def test_a_name_is_found_although_the_kernel_cut_it(usetop, machine):
    machine.add_process(70, "systemd-journal")
    sample = usetop.sample(*machine.sysroots(), "--filter", "name = systemd-journald")
    assert [row["pid"] for row in sample["process"]] == [70]


def test_users_and_descriptors_of_a_real_process(usetop, processes):
    pid = processes.start("sleep", 60).pid
    user = pwd.getpwuid(os.geteuid()).pw_name

    def run(text):
        arguments = ["-b", "-n1", "-d.05", "--format=csv", "--fields=pid", "-p", pid]
        result = usetop.run(*arguments, "--filter", text)
        return result.stdout.endswith(f",{pid}\n"), result.stderr

    assert run(f"user = root,{user} and fds > 1") == (True, "")
    assert run("fds > 100") == (False, "")
    is_kept, complaint = run(f"user = rooot,{user}")
    assert is_kept and "unknown user 'rooot'" in complaint


def test_a_user_that_a_captured_machine_lacks_is_told(usetop, roots):
    assert "no process has the user 'bob'" in usetop.run("-b", *roots, "--filter=user=bob").stderr


def test_a_condition_that_cannot_hold_is_refused(usetop):
    assert "from 0 to 100%" in usetop.error("check", "--warning", "memory.used > 900%", status=3)


def test_threads_are_tested_with_the_values_of_their_process(usetop, roots):
    sample = usetop.sample(*roots, "-H", "--filter", "program = nginx", "--filter", "name != nginx")
    assert [row["tid"] for row in sample["thread"]] == [31]


def test_text_and_csv_are_filtered(usetop, roots):
    text = usetop.text("-b", *roots, "--filter", "nginx")
    assert "nginx" in text and "kworker" not in text
    lines = usetop.text("-b", *roots, "--format=csv", "--filter", "res > 1G").splitlines()
    assert [row["pid"] for row in csv.DictReader(lines)] == ["10"]


def test_a_named_table_is_filtered_and_shown(usetop, roots):
    sample = usetop.sample(*roots, "--filter", "disk.busy_pct > 70")
    assert (sample["disk"], len(sample["process"])) == ([], 5)
    busy = ["-b", *roots, "--filter", "disk.busy_pct > 50 and name = sda"]
    lines = usetop.text(*busy, "--format=csv").splitlines()
    assert [(row["name"], row["busy_pct"]) for row in csv.DictReader(lines)] == [("sda", "60")]
    assert "\ndisk\n" in usetop.text(*busy)


@pytest.mark.parametrize(
    "text, message",
    [
        ("pid > 1 and cpu_ptc > 5", "column 13: unknown field 'cpu_ptc'; the nearest is 'cpu_pct'"),
        ("日本 and usr = x", "at column 10: unknown field 'usr'"),
        ("cpu_pct >", "at the end: a value is missing"),
        ("cpu_pct 5", "at column 9: expected a comparison"),
        ("res > 5%", "at column 7: res_bytes needs a size"),
        ("cpu_pct > 1G", "needs a percentage"),
        ("cpu > 1G", "cpu_pct needs a percentage"),
        ("memroy > 1G", "the nearest is 'memory_pct'"),
        ("cpu >", "a value is missing"),
        ("cpu > 1000000", "so never 1e+06"),
        ("mem > 500", "a size needs its unit"),
        ("disk.busy > 150%", "busy_pct is from 0 to 100%"),
        ("nice = 40", "from -20 to 19"),
        ("user = rooot", "unknown user 'rooot'; the nearest is 'root'"),
        ("state = sleping", "unknown state 'sleping'; there are running, sleeping"),
        ("socket.state = open", "there are established, listen"),
        ("pid = 1,", "a value is missing"),
        ("threads > 1,000", "is ambiguous"),
        ("name > a", "at column 6: expected ==, !=, ~ or contains"),
        ('name == "a', "at column 9: the quotation is not closed"),
        ("(pid > 1", "')' is missing"),
        ("pid > 1)", "at column 8: expected 'and' or 'or'"),
        ("name ~ [a", "no regular expression"),
        ("name ~ ((a{60}){60}){60}", "with its repeats written out"),
        ("name ~ " + r"\b" * 40, "at most 6 anchors"),
        (r"name ~ (\b|\B|^)*", "cannot repeat a group"),
        ("name ~ a.{200}", "counts up to 64"),
        ("pid > 1 and disk.busy_pct > 1", "one table"),
        ("memory.used_bytes > 1", "a single row"),
        ("members > 1", "before they are grouped"),
        pytest.param("(" * 65 + "pid > 1" + ")" * 65, "at most 64 deep", id="deep"),
        pytest.param("a" * 4097, "at most 4096 bytes", id="long"),
    ],
)
def test_a_bad_filter_is_refused_at_its_place(usetop, text, message):
    assert message in usetop.error("-b", "--filter", text)
