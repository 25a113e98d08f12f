"""usetop why on programs whose waits are known."""

import os
import signal
import statistics
import subprocess
import time

import pytest

from support import cgroups, preload, probes, strict_json, users, why
from support.processes import read_line
from support.waiting import wait_until

needs_system_calls = pytest.mark.skipif(
    not users.is_root() and os.path.exists("/proc/sys/kernel/yama"), reason="needs root under Yama"
)

PRELUDE = """
import ctypes, fcntl, os, select, socket, struct, sys, threading, time

def child(work):
    pid = os.fork()
    if pid == 0:
        work()
        time.sleep(1000)
    print(pid, flush=True)
    return pid

def connection(family, address):
    listener = socket.socket(family)
    listener.bind(address)
    listener.listen()
    client = socket.socket(family)
    client.connect(listener.getsockname())
    client.send(b"question")
    return listener, client

def served(family, address, accepts=True):
    listener, client = connection(family, address)
    child(lambda: (client.close(), accepts and globals().update(kept=listener.accept())))
    listener.close()
    return client

TCP = socket.AF_INET, ("127.0.0.1", 0)
UNIX = socket.AF_UNIX, f"\\0usetop-test-{os.getpid()}"
"""

# Each waits for a child that sleeps: the script, its kind, and a part of its object.
WAITS = {
    "tcp": ("served(*TCP).recv(1)", "socket", "127.0.0.1:"),
    "unix": ("served(*UNIX).recv(1)", "socket", "@usetop-test-"),
    "tcp queue": ("served(*TCP, False).recv(1)", "socket", "(accept queue)"),
    "unix queue": ("served(*UNIX, False).recv(1)", "socket", "(accept queue)"),
    "sending": ("served(*TCP).sendall(bytes(64 << 20))", "socket", "(sending)"),
    "select": ("select.select([served(*TCP), os.pipe()[0]], [], [])", "socket", "127.0.0.1:"),
    "poll": ("s = served(*UNIX); s.settimeout(999); s.recv(1)", "socket", "@usetop-test-"),
    "epoll": ("s = served(*UNIX); own = socket.create_server(TCP[1]); e = select.epoll()\n"
              "e.register(s, select.EPOLLIN); e.register(own, select.EPOLLIN); e.poll()",
              "socket", "@usetop-test-"),
    "pipe": ("r, w = os.pipe(); child(lambda: os.close(r)); os.close(w); os.read(r, 1)",
             "pipe", "(empty)"),
    "child": ("os.waitpid(child(lambda: None), 0)", "child", ""),
    "pidfd": ("select.select([os.pidfd_open(child(lambda: None))], [], [])", "child", ""),
    **{
        name: (f"lock = lambda: {call}\n"
               "take = lambda: globals().update(f=open('lock', 'w')) or lock()\n"
               "r, w = os.pipe(); child(lambda: (take(), os.write(w, b'x')))\n"
               "os.read(r, 1); take()",
               "file_lock", "/lock")
        for name, call in {
            "flock": "fcntl.flock(f, fcntl.LOCK_EX)",
            "posix lock": "fcntl.lockf(f, fcntl.LOCK_EX)",
            "ofd lock": "fcntl.fcntl(f, fcntl.F_OFD_SETLKW, struct.pack('h30x', fcntl.F_WRLCK))",
        }.items()
    },
}


@pytest.fixture
def script(processes, public_path):
    def start(text, wrap=list):
        command = wrap(["/usr/bin/python3", "-c", PRELUDE + text])
        return processes.start(*command, cwd=public_path, stderr=subprocess.DEVNULL)

    return start


def check_wait(usetop, target, name, **options):
    _, kind, part = WAITS[name]
    holder = int(read_line(target))
    result = why.ask_until(usetop, target.pid, [kind, "sleep"], **options)
    assert why.pids(result) == [target.pid, holder]
    assert part in (result["chain"][0]["object"] or "")
    assert f"({holder})" in why.answer(result)
    assert sum(row["share_pct"] for row in result["spent"]) == pytest.approx(100, abs=0.5)
    return result


@needs_system_calls
@pytest.mark.parametrize("name", WAITS)
def test_a_wait_leads_to_its_holder(usetop, script, name):
    result = check_wait(usetop, script(WAITS[name][0]), name, seconds=0.1)
    assert [link["basis"] for link in result["chain"]] == ["measured"] * 2


@pytest.mark.needs_command("cc")
@pytest.mark.parametrize("name", ["tcp", "epoll", "pipe", "flock", "child"])
def test_under_yama_a_user_gets_what_proc_shows(unprivileged_usetop, script, public_path, name):
    preload.preloading("yama", public_path)
    env = {"LD_PRELOAD": public_path / "yama.so", "ASAN_OPTIONS": "verify_asan_link_order=0"}
    target = script(WAITS[name][0], users.unprivileged)
    result = check_wait(unprivileged_usetop, target, name, seconds=0.1, env=env)
    assert "ptrace_scope" in probes.notes(result)
    assert ("probably" in why.answer(result)) == (name in ("tcp", "epoll", "pipe"))


@pytest.mark.needs_root
def test_another_users_process_is_said_to_be_hidden(unprivileged_usetop, processes):
    result = why.ask_until(unprivileged_usetop, processes.start("sleep", 1000).pid, ["other"])
    assert "may not see" in why.answer(result) and "only by root" in probes.notes(result)


@pytest.mark.needs_root
@pytest.mark.needs_command("ip")
def test_a_wait_is_followed_into_another_network_namespace(usetop, script):
    target = script("""
unshare = ctypes.CDLL(None).unshare
(r, w), (r2, w2) = os.pipe(), os.pipe()
unshare(0x40000000)
def serve():
    unshare(0x40000000)
    os.system(f"ip link add name inner type veth peer name outer netns {os.getppid()} && "
              "ip address add 192.0.2.2/24 dev inner && ip link set inner up")
    listener = socket.create_server(("192.0.2.2", 80))
    os.write(w, b"x")
    globals().update(kept=listener.accept())
child(serve)
os.read(r, 1)
os.system("ip address add 192.0.2.1/24 dev outer && ip link set outer up")
while os.system("ip -o link show outer | grep -q 'state UP'"):
    time.sleep(0.01)
client = socket.create_connection(("192.0.2.2", 80))
client.recv(1)
""")
    server = int(read_line(target))
    result = why.ask_until(usetop, target.pid, ["socket", "sleep"])
    assert why.pids(result) == [target.pid, server]
    assert result["chain"][0]["object"] == "192.0.2.2:80"


@needs_system_calls
def test_a_server_at_ease_is_idle_and_blames_nobody(usetop, script):
    target = script("""
listener, pooled = connection(*TCP)
child(lambda: (s := listener.accept()[0], s.recv(99), s.send(b"answer"), s.recv(1)))
pooled.recv(99)
for _ in range(3):
    threading.Thread(target=threading.Event().wait).start()
select.select([socket.create_server(TCP[1]), pooled], [], [])
""")
    read_line(target)
    result = why.ask_until(usetop, target.pid, ["idle"])
    assert len(result["chain"]) == 1 and "is idle" in why.answer(result)


@needs_system_calls
def test_the_chain_ends_at_a_stopped_process(usetop, script):
    target = script(WAITS["pipe"][0])
    os.kill(int(read_line(target)), signal.SIGSTOP)
    assert why.answer(why.ask_until(usetop, target.pid, ["pipe", "stopped"])).endswith(
        "which is stopped by a signal."
    )


def test_the_chain_ends_at_a_mount_that_hangs(usetop, processes, hanging_mount, tmp_path):
    (tmp_path / "served" / "file").write_text("text")
    hanging_mount.hang("reads nothing")
    target = processes.start(*hanging_mount.inside, "cat", hanging_mount.path / "file")
    result = why.ask_until(usetop, target.pid, ["disk"])
    assert str(hanging_mount.path / "file") in why.answer(result)


def test_it_answers_while_a_mapping_is_being_filled(usetop, script, hanging_mount, tmp_path):
    (tmp_path / "served" / "file").write_bytes(bytes(8192))
    hanging_mount.hang("withholds content")
    target = script(f"""
import mmap
file = open("{hanging_mount.path}/file")
threading.Thread(target=select.select, args=([os.pipe()[0]], [], [])).start()
mmap.mmap(file.fileno(), 0, mmap.MAP_PRIVATE | mmap.MAP_POPULATE, mmap.PROT_READ)
""", lambda command: [*hanging_mount.inside, *command])
    why.ask_until(usetop, target.pid, ["disk"], timeout=10)


@pytest.mark.needs_root
def test_threads_that_take_turns_in_python_wait_for_a_lock(usetop, script):
    target = script("""
for _ in range(3):
    threading.Thread(target=lambda: any(False for _ in iter(int, 1))).start()
""")
    wait_until(lambda: ("lock", "GIL") in [
        (row["kind"], row["object"]) for row in why.ask(usetop, target.pid)["spent"]])


@needs_system_calls
def test_one_of_several_heirs_to_a_pipe_is_only_probable(usetop, script):
    target = script("r, w = os.pipe(); [child(int) for _ in range(2)]; os.close(w); os.read(r, 1)")
    result = why.ask_until(usetop, target.pid, ["pipe", "sleep"])
    assert result["chain"][1]["basis"] == "inferred" and "probably" in why.answer(result)


def test_the_chain_ends_at_a_process_that_computes(usetop, processes, program):
    shell = processes.start("sh", "-c", '"$0" spin; :', program("waiting"))
    assert why.ask_until(usetop, shell.pid, ["child", "cpu"])["chain"][1]["name"] == "waiting"


@pytest.mark.needs_root
@pytest.mark.parametrize("wrapper", [[], ["unshare", "--pid", "--fork"]], ids=["here", "contained"])
def test_a_deadlock_is_a_cycle(usetop, processes, program, wrapper):
    target = processes.start(*wrapper, program("waiting"), "deadlock")
    expected = ["child"] * bool(wrapper) + ["lock", "lock"]
    result = why.ask_until(usetop, target.pid, expected, seconds=0.6)
    assert why.answer(result).endswith(": a deadlock.")
    assert len({link["tid"] for link in result["chain"][-2:]}) == 2


@pytest.mark.needs_root
def test_the_answer_comes_first_and_idle_threads_are_folded_away(usetop, processes, program):
    target = processes.start(program("waiting"), "deadlock")
    why.ask_until(usetop, target.pid, ["lock", "lock"])
    text = usetop.text("why", "-t", 0.3, "-p", target.pid)
    assert text.startswith(f"waiting ({target.pid}) spends 50% of its active time waiting for the")
    assert "Idle, waiting for work: 33%" in text and " idle " not in text


@pytest.mark.needs_root
def test_a_cpu_limit_is_told_from_a_queue(usetop, processes, program):
    try:
        with cgroups.temporary_cgroup(
            "cpu", {"cpu.cfs_period_us": 50000, "cpu.cfs_quota_us": 1000}, {"cpu.max": "1000 50000"}
        ) as folder:
            target = processes.start(*cgroups.joining(folder, [program("waiting"), "spin"]))
            try:
                read_line(target)
                result = why.ask_until(usetop, target.pid, ["throttled"], seconds=0.5)
            finally:
                processes.end(target)
    except cgroups.NoCgroup as reason:
        pytest.skip(str(reason))
    assert folder.name in why.answer(result)


@pytest.mark.needs_root
@pytest.mark.needs_quiet
def test_thousands_of_short_waits_are_shared_out_within_three_points(usetop, program):
    """The shares are sampled, so chance puts some runs outside, but not the median."""
    def errors():
        run = usetop.run("why", "--format", "json", "--", program("waiting"), "mixture", 2)
        (result,) = strict_json.parse_lines(run.stderr)
        slept = zip(("socket", "pipe", "sleep"), map(float, run.stdout.split()[1:]), strict=True)
        return [abs(why.share(result, kind) - percent) for kind, percent in slept]

    worst = []
    # Once four of seven runs agree, the other three cannot change the median's verdict.
    while sum(error <= 3 for error in worst) < 4 and len(worst) < 7:
        worst.append(max(errors()))
    assert statistics.median(worst) <= 3, worst


@pytest.mark.needs_quiet
def test_it_answers_soon_after_its_time(usetop, processes):
    def overrun():
        start = time.monotonic()
        why.ask(usetop, target.pid, seconds=0.2)
        return time.monotonic() - start - 0.2

    target = processes.start("sleep", 1000)
    assert any(overrun() < 0.3 for _ in range(10))


def test_it_needs_a_target_that_exists(usetop):
    assert "name a target" in usetop.error("why")
    assert "there is no process" in usetop.error("why", "-p", 4194304)
