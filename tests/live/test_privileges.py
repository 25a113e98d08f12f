"""What each privilege adds, and that capabilities on the file add only counters.

Everything that usetop must not reach is root's, and is made by the test.
"""

import os
import re
import shutil
import signal
import sys
from pathlib import Path

import pytest

from support import probes, strict_json, users
from support.processes import read_line, words
from support.workload import Workload
from support.samples import only_row, rows
from support.usetop import Usetop
from support.waiting import wait_until
from support.watch import Watch

pytestmark = [pytest.mark.needs_root, pytest.mark.needs_command("setcap", "setpriv", "unshare")]

BITS = {"dac_override": 1, "dac_read_search": 2, "fowner": 3, "kill": 5, "net_admin": 12,
        "ipc_lock": 14, "sys_ptrace": 19, "sys_admin": 21, "sys_nice": 23, "sys_resource": 24,
        "syslog": 34, "perfmon": 38, "bpf": 39}
FOR_COUNTERS = ["net_admin", "bpf", "perfmon", "sys_ptrace", "dac_read_search"]
TABLES = ("--tables", "process,thread,detail,descriptor,kernel_message,collector")
# Its child blocks before the exec, which keeps the parent in state D.
BLOCKED = """import os, sys
open_fifo = (os.POSIX_SPAWN_OPEN, 3, sys.argv[1], os.O_RDONLY, 0)
os.posix_spawn("/bin/true", ["true"], {}, file_actions=[open_fifo])
"""
LISTENER = """import signal, socket
listener = socket.create_server(("127.0.0.1", 0))
print(listener.getsockname()[1], flush=True)
signal.pause()
"""


class Wrapped(Usetop):
    """usetop, started through another command."""

    def __init__(self, usetop, *before):
        super().__init__(usetop.binary, usetop.privileged)
        self._usetop, self._before = usetop, before

    def command(self, *arguments):
        return words([*self._before, *self._usetop.command(*arguments)])


def with_ambient(usetop, *names):
    if not set(names) <= grantable():
        pytest.skip(f"needs {' and '.join(names)}")
    added = ",".join(f"+{name}" for name in names)
    setpriv = users.unprivileged([f"--inh-caps={added}", f"--ambient-caps={added}"])
    return Wrapped(Usetop(usetop.binary, privileged=True), *setpriv)


def under_hidepid(usetop, mode, *unshare, then="true"):
    script = f'mount -t proc -o hidepid={mode} proc /proc; {then}; exec "$@"'
    return Wrapped(usetop, "unshare", "--mount", *unshare, "sh", "-ec", script, "sh")


def capabilities(status, kind):
    mask = int(re.search(rf"^Cap{kind}:\s*(\w+)", status, re.MULTILINE)[1], 16)
    names = {bit: name for name, bit in BITS.items()}
    return {names.get(bit, bit) for bit in range(64) if mask >> bit & 1}


def grantable():
    return capabilities(Path("/proc/self/status").read_text(), "Bnd")


@pytest.fixture(scope="module", params=["file", "setuid"])
def capable(request, usetop, public_programs):
    """usetop as nobody, with every capability that it knows on its file, or setuid root."""
    if os.statvfs(public_programs).f_flag & os.ST_NOSUID:
        pytest.skip(f"{public_programs} is mounted nosuid")
    # Only the group that the test runs it with can reach the copy.
    folder = public_programs / f"file-capabilities-{request.param}"
    folder.mkdir(0o750)
    os.chown(folder, 0, users.NOBODY)
    copy = users.public_copy(usetop.binary, folder)
    if request.param == "file":
        held = grantable() & BITS.keys()
        probes.run_tool("setcap", ",".join(f"cap_{name}" for name in held) + "+ep", copy)
    else:
        copy.chmod(0o4755)
    yield Usetop(copy, privileged=False)
    shutil.rmtree(folder)


@pytest.fixture
def blocked(processes, tmp_path):
    """The pid of a process of root's in state D."""
    os.mkfifo(tmp_path / "never")
    pid = processes.start(sys.executable, "-S", "-c", BLOCKED, tmp_path / "never").pid
    wait_channel = Path(f"/proc/{pid}/task/{pid}/wchan")
    wait_until(lambda: re.search("clone|vfork", wait_channel.read_text()), "it to block")
    return pid


@pytest.fixture
def closed(public_path):
    """A folder that only root can enter."""
    (public_path / "closed").mkdir(0o700)
    return public_path / "closed"


def revealed(processes, usetop, pid):
    """What it shows of root's process and of the kernel, beyond what anybody can see."""
    watch = Watch(processes, usetop.command("-d", 0.05, "-p", pid, *TABLES))
    sample = watch.until(lambda sample: any(
        (row["descriptors"] is not None and sample["descriptor"] or row["files_problem"])
        and (row["kernel_stack"] or row["stack_problem"])
        and (row["pss_bytes"] or row["mappings_problem"]) for row in sample["detail"]))[-1]
    processes.end(watch.process)
    detail, thread = only_row(sample, "detail"), only_row(sample, "thread", tid=pid)
    signs = {
        "io": thread["read_bytes_per_s"] is not None,
        "exits": "missed" not in (only_row(sample, "collector", name="tasks")["reason"] or ""),
        "wait channel": thread["wait_channel"] or detail["wait_channel"],
        "program": detail["program"] or detail["directory"],
        "mappings": detail["pss_bytes"],
        "files": any(row["target"] for row in sample["descriptor"]),
        "stack": detail["kernel_stack"],
        "kernel log": only_row(sample, "collector", name="kmsg")["state"] == "ok",
    }
    if Path("/proc/sys/kernel/dmesg_restrict").read_text() == "0\n":
        signs["kernel log"] = None
    return {name for name, sign in signs.items() if sign}


@pytest.fixture
def open_to_root(processes, usetop, blocked):
    """A container or a kernel's configuration may keep some things even from root."""
    return revealed(processes, usetop, blocked)


def test_only_root_sees_inside(processes, unprivileged_usetop, blocked, open_to_root):
    assert open_to_root >= {"io", "wait channel", "program", "mappings", "files"}
    assert revealed(processes, unprivileged_usetop, blocked) == set()


@pytest.mark.parametrize(
    "names, adds",
    [
        ("net_admin", {"io", "exits"}),
        ("sys_ptrace", {"wait channel", "program", "mappings"}),
        ("sys_ptrace dac_read_search", {"io", "wait channel", "program", "mappings", "files"}),
        ("syslog", {"kernel log"}),
        *((name, set()) for name in "bpf dac_override dac_read_search fowner ipc_lock kill "
                                    "sys_nice sys_resource".split()),
    ],
)
def test_what_a_capability_adds(processes, unprivileged_usetop, blocked, open_to_root, names, adds):
    usetop = with_ambient(unprivileged_usetop, *names.split())
    assert revealed(processes, usetop, blocked) == adds & open_to_root


@pytest.mark.parametrize("name", ["perfmon", "sys_admin"])
def test_what_differs_between_kernels(processes, unprivileged_usetop, blocked, name):
    shown = revealed(processes, with_ambient(unprivileged_usetop, name), blocked)
    assert shown <= {"io", "mappings", "kernel log"}


def dashboard_on(terminal, usetop, target):
    """The dashboard, with that process of root's selected."""
    dashboard = terminal(*usetop.command("-p", target.pid), columns=120)
    dashboard.wait_for(re.compile(rf"{target.pid} .* root "))
    dashboard.press("Down")
    return dashboard


def with_only(usetop, name):
    return with_ambient(usetop, name) if name else usetop


@pytest.mark.parametrize("name", ["kill", "sys_nice", None])
def test_only_cap_kill_signals_another_users_task(processes, terminal, unprivileged_usetop, name):
    target = processes.start("sleep", 60)
    dashboard = dashboard_on(terminal, with_only(unprivileged_usetop, name), target)
    dashboard.press("k")
    dashboard.wait_for(f"Send a signal to sleep ({target.pid})?")
    dashboard.press("Enter")
    dashboard.wait_for("Sent TERM to sleep" if name == "kill" else "not permitted")
    target.kill()  # A fatal signal that came before this one decides the status.
    assert target.wait() == -(signal.SIGTERM if name == "kill" else signal.SIGKILL)


@pytest.mark.parametrize("name", ["sys_nice", "kill", None])
def test_only_cap_sys_nice_renices_and_pins_another_users_task(
    processes, terminal, unprivileged_usetop, name
):
    target = processes.start("sleep", 60)
    os.setpriority(os.PRIO_PROCESS, target.pid, 5)
    cpus = os.sched_getaffinity(target.pid)
    is_allowed = name == "sys_nice"

    def answer(key, number, success):
        dashboard = dashboard_on(terminal, with_only(unprivileged_usetop, name), target)
        dashboard.press(key)
        dashboard.type(f"{number}\n")
        dashboard.wait_for(success if is_allowed else "not permitted")

    for nice in (12, -3):
        answer("r", nice, f"Set nice {nice} for")
        assert os.getpriority(os.PRIO_PROCESS, target.pid) == (nice if is_allowed else 5)
    answer("a", max(cpus), "Set the CPUs of")
    assert os.sched_getaffinity(target.pid) == ({max(cpus)} if is_allowed else cpus)


def reader_of(usetop, reader):
    sample = usetop.sample("-d", 0.05, "--task-reader", reader, "--tables", "process,collector")
    return only_row(sample, "collector", name="tasks")["method"]


@pytest.mark.parametrize("names, works", [("bpf", False), ("perfmon", False),
                                          ("bpf perfmon", True), ("sys_admin", True)])
def test_what_the_bpf_reader_needs(usetop, unprivileged_usetop, names, works):
    if reader_of(usetop, "bpf") != "bpf":
        pytest.skip("needs the BPF reader")
    user = with_ambient(unprivileged_usetop, *names.split())
    assert reader_of(user, "bpf") == ("bpf" if works else "proc")


def threads_capabilities(processes, usetop, kind):
    pid = Watch(processes, usetop.command("-d", 0.05)).process.pid
    tasks = Path(f"/proc/{pid}/task")
    return [capabilities((task / "status").read_text(), kind)
            for task in sorted(tasks.iterdir(), key=lambda task: int(task.name) != pid)[:2]]


def test_root_gives_up_what_it_never_uses(processes, usetop):
    for held in threads_capabilities(processes, usetop, "Prm"):
        assert held and held <= BITS.keys()


def test_only_the_sampler_keeps_file_capabilities(processes, capable):
    main, sampler = threads_capabilities(processes, capable, "Prm")
    assert main == set() and sampler <= set(FOR_COUNTERS)


def test_file_capabilities_reveal_counters_alone(processes, usetop, capable, blocked, open_to_root):
    assert revealed(processes, capable, blocked) == {"io", "exits"} & open_to_root
    assert reader_of(capable, "bpf") == reader_of(usetop, "bpf")


def test_file_capabilities_name_no_holder(processes, usetop, capable, tmp_path):
    with (tmp_path / "log").open("w") as log:
        holder = processes.start(sys.executable, "-S", "-c", LISTENER, stderr=log)
    port = int(read_line(holder))
    options = ("-d", 0.1, "--fields", "socket.port,socket.pid,open_file.pid,open_file.path")
    Watch(processes, usetop.command(*options)).until(
        lambda sample: rows(sample, "socket", port=port, pid=holder.pid)
        and rows(sample, "open_file", pid=holder.pid))
    for sample in capable.samples("-n", 3, *options):
        assert {row["pid"] for row in rows(sample, "socket", port=port)} == {None}
        assert not rows(sample, "open_file", pid=holder.pid)


def test_file_capabilities_read_no_file(usetop, capable, closed, machine):
    shutil.copytree(machine.snapshot(), closed / "root", symlinks=True)
    usetop.run("record", "-n", 1, "-d", 0.05, closed / "recording")
    (closed / "settings").write_text("[secret]\n")
    shutil.copy(usetop.binary, closed / "program")
    for arguments in (
        ["-b", "--sysroot", closed / "root"],
        ["-b", "--replay", closed / "recording"],
        ["settings", "--settings", closed / "settings"],
        ["markers", closed / "program"],
    ):
        assert "Permission denied" in capable.error(*arguments), arguments


def test_file_capabilities_read_no_closed_file_of_an_open_sysroot(usetop, capable, machine):
    machine.add_process(200, "secret")
    roots = machine.sysroots()
    for root in roots[1::2]:
        Path(root, "proc/200").chmod(0o700)
    assert rows(usetop.sample(*roots), name="secret")
    assert "secret" not in capable.text("-b", "--format", "json", *roots)


def test_file_capabilities_write_no_file(capable, closed, public_path):
    for arguments in (["-b", "-n", 1, "--output"], ["record", "-n", 1], ["check", "--output"]):
        status = 3 if arguments[0] == "check" else 1
        assert "Permission denied" in capable.error(*arguments, closed / "new", status=status)
    capable.error("record", "-n", 1, closed)
    assert list(closed.iterdir()) == []
    capable.run("record", "-n", 1, "-d", 0.05, public_path / "own")
    assert (public_path / "own").stat().st_uid == users.NOBODY


def test_file_capabilities_change_no_setting(capable):
    setting = Path("/proc/sys/kernel/task_delayacct")
    if not setting.exists() or setting.read_text() != "0\n":
        pytest.skip("needs delay accounting to be off")
    assert "needs root" in capable.error("-b", "-n", 1, "--delay-accounting")


@pytest.mark.parametrize("probe", ["stat", "profile", "waits", "thieves", "latency --run-queue"])
def test_file_capabilities_probe_no_process(capable, blocked, probe):
    assert re.search("root|CAP_|another user|paranoid|built without",
                     capable.error(*probe.split(), "-t", 0.1, "-p", blocked))


def test_file_capabilities_list_no_markers_of_a_process_and_no_timers(capable, blocked):
    assert re.search("root|denied|another user|without", capable.error("markers", blocked))
    assert re.search("root|CAP_|without", capable.error("timers", "-t", 0.1))


def test_a_command_gets_no_file_capability_and_shows_no_kernel_address(capable, program):
    if probes.paranoia() != 2:
        pytest.skip("needs kernel.perf_event_paranoid at 2")
    status = capable.text("stat", "--", "cat", "/proc/self/status")
    assert set(re.search(r"Uid:(.*)", status)[1].split()) == {str(users.NOBODY)}
    assert not any(capabilities(status, kind) for kind in ("Inh", "Prm", "Eff", "Amb"))
    result = capable.run("profile", "--format", "json", "--", "dd", "if=/dev/zero", "of=/dev/null",
                         "bs=1k", "count=200000", "status=none")
    functions = strict_json.parse(result.stderr)["function"]
    assert functions and not [row for row in functions if row["kind"] == "kernel"]


def test_file_capabilities_signal_no_process(capable, processes, terminal):
    target = processes.start("sleep", 60)
    dashboard = dashboard_on(terminal, capable, target)
    dashboard.press("k")
    dashboard.wait_for(f"Send a signal to sleep ({target.pid})?")
    dashboard.press("Enter")
    dashboard.wait_for("not permitted")
    target.kill()
    assert target.wait() == -signal.SIGKILL


def assert_hidden(sample):
    assert rows(sample, name="usetop")
    assert {row["uid"] for row in sample["process"] + sample["thread"]} == {users.NOBODY}
    assert "hidepid" in only_row(sample, "collector", name="tasks")["reason"]


@pytest.mark.parametrize("mode", [1, 2])
@pytest.mark.parametrize("reader", ["auto", "taskstats", "bpf"])
def test_file_capabilities_show_nothing_that_hidepid_hides(capable, mode, reader):
    hidden = under_hidepid(capable, mode)
    for sample in hidden.samples("-n", 7, "-d", 0.02, "--task-reader", reader,
                                 "--tables", "process,thread,collector"):
        assert_hidden(sample)


def test_hidepid_holds_where_the_first_process_is_the_user_s_own(capable, unprivileged_usetop):
    namespace = ("--pid", "--fork", "--kill-child")
    for user in (capable, unprivileged_usetop):
        hidden = under_hidepid(user, 2, *namespace, then="(sleep 60 >/dev/null 2>&1 &)")
        assert_hidden(hidden.sample("-d", 0.05, "--tables", "process,thread,collector"))


def test_hidepid_hides_nothing_from_root(usetop, blocked):
    sample = under_hidepid(usetop, 2).sample("-d", 0.05, "--tables", "process,collector")
    assert rows(sample, pid=blocked) and rows(sample, pid=1)
    assert "hidepid" not in (only_row(sample, "collector", name="tasks")["reason"] or "")


def test_file_capabilities_stay_inside_a_pid_namespace(capable):
    inside = Wrapped(capable, "unshare", "--pid", "--fork", "--mount-proc", "--kill-child")
    for sample in inside.samples("-n", 7, "-d", 0.02, "--tables", "process,collector"):
        assert [row["pid"] for row in sample["process"]] == [1]
        assert "missed" in only_row(sample, "collector", name="tasks")["reason"]


def test_root_of_a_user_namespace_is_an_ordinary_user(processes, unprivileged_usetop, blocked):
    unshare = users.unprivileged(["unshare", "--user", "--map-root-user"])
    if processes.start(*unshare, "true").wait() != 0:
        pytest.skip("needs user namespaces")
    inside = Wrapped(Usetop(unprivileged_usetop.binary, privileged=True), *unshare)
    assert revealed(processes, inside, blocked) == set()
    tasks = only_row(inside.sample("-d", 0.05, "--tables", "process,collector"), "collector",
                     name="tasks")
    assert tasks["method"] == "proc" and "I/O" in tasks["reason"]


def test_a_network_namespace_has_its_own_links_and_no_exit_records(processes, usetop, program):
    workload = Workload(processes, [program("workload")])
    sample = Wrapped(usetop, "unshare", "--net").sample(
        "-d", 0.05, "--tables", "process,net,socket,collector")
    assert only_row(sample, "net", name="lo")["rx_bytes_per_s"] == 0
    assert rows(sample, "socket", netns=None) == []
    assert only_row(sample, pid=workload.pid)["read_bytes_per_s"] == 0
    assert "missed" in only_row(sample, "collector", name="tasks")["reason"]
