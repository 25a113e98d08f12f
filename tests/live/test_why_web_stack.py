"""usetop why, waits and the findings on nginx, gunicorn and PostgreSQL."""

import subprocess
import sys

import pytest

from support import postgres, probes, strict_json, why
from support.processes import read_line
from support.waiting import wait_until
from support.web_stack import WebStack

pytestmark = [pytest.mark.needs_root, pytest.mark.needs_command("nginx", "gunicorn")]


@pytest.fixture(scope="module")
def database():
    has_driver = subprocess.run([sys.executable, "-c", "import psycopg2"]).returncode == 0
    if postgres.find_programs() is None or not has_driver:
        pytest.skip("needs PostgreSQL and psycopg2")
    with postgres.running(has_tables=False) as server:
        server.run(server.client("psql", "-c", "CREATE TABLE stock AS SELECT 0 AS count"))
        yield server


@pytest.fixture
def stack(database, processes, public_path):
    with WebStack(database, processes, public_path) as servers:
        yield servers


@pytest.fixture
def transaction(database, processes):
    """Leaves a transaction open after a statement, and gives the pid of its backend."""
    def begin(statement):
        client = processes.start(*database.client("psql", "-qtA"), stdin=subprocess.PIPE, cwd="/")
        client.stdin.write(f"BEGIN; {statement}; SELECT pg_backend_pid();\n".encode())
        client.stdin.flush()
        return int(read_line(client))

    return begin


def test_a_row_lock_is_followed_from_nginx_to_its_holder(usetop, stack, transaction):
    why.ask_until(usetop, stack.nginx.pid, ["child", "idle"])
    holder = transaction("UPDATE stock SET count = 0")
    stack.request("/")
    to_the_lock = ["child", "socket", "socket", "lock"]
    chain = why.ask_until(usetop, stack.nginx.pid, [*to_the_lock, "idle"], goes_on=True)["chain"]
    assert [link["name"] for link in chain[:5]] == ["nginx"] * 2 + ["gunicorn"] + ["postgres"] * 2
    assert chain[1]["object"] == f"127.0.0.1:{stack.port}"
    assert chain[3]["title"].endswith("UPDATE waiting")
    assert (chain[4]["pid"], chain[4]["basis"]) == (holder, "inferred")

    bystander = transaction("SET search_path = public")
    result = why.ask_until(usetop, stack.nginx.pid, to_the_lock)
    assert str(holder) not in why.answer(result)
    assert str(holder) in probes.notes(result) and str(bystander) in probes.notes(result)


def test_too_few_workers_lead_to_the_accept_queue(usetop, stack):
    for _ in range(7):
        stack.request("/slow")
    wait_until(lambda: "(5 long)" in why.answer(
        why.ask_until(usetop, stack.nginx.pid, ["child", "socket", "sleep"])))
    result = why.ask_until(usetop, stack.gunicorn.pid, ["idle", "sleep"])
    assert result["chain"][1]["name"] == "gunicorn"
    assert f"queue on 127.0.0.1:{stack.port} was 5 long" in probes.notes(result)


def test_a_client_that_waits_for_its_own_transaction_is_a_cycle(usetop, database, processes):
    client = processes.start(sys.executable, "-c", """
import psycopg2
sessions = [psycopg2.connect(user="postgres") for _ in range(2)]
for session in sessions:
    session.cursor().execute("UPDATE stock SET count = 0")
""", env={"PGHOST": database.folder})
    wait_until(lambda: why.answer(
        why.ask_until(usetop, client.pid, ["socket", "lock", "idle"], seconds=0.5)
    ).endswith(f"({client.pid}), so the waits form a cycle."))


def test_waits_tells_lock_waiters_from_idle_backends(usetop, database, stack, transaction):
    probes.require(usetop, "waits")
    transaction("UPDATE stock SET count = 0")
    stack.request("/")
    waiter = why.ask_until(usetop, database.pid, ["idle", "lock"], goes_on=True)["chain"][1]["pid"]
    result = probes.result_of(usetop, "waits", "-t", 0.1, "-p", database.pid)
    locked = [row for row in result["wait"] if row["reason"] == "database lock"]
    assert [(row["class"], row["pid"]) for row in locked] == [("lock", waiter)]


def watch_until(usetop, processes, is_enough, act):
    """The findings, by id, of a usetop that was running before the trouble began."""
    watch = processes.start(*usetop.command("-b", "-d", 0.5, "-n", 60, "--format", "json"))
    found = {}
    for line in watch.stdout:
        found = {each["id"]: each for each in strict_json.parse_lines(line.decode())[0]["finding"]}
        if is_enough(found):
            break
        act()
    return found


def pids_in(found, kind, side):
    return [party["pid"] for party in found[kind][side]] if kind in found else []


@pytest.mark.needs_quiet
def test_a_listener_that_overflows_behind_a_row_lock_is_a_victim(
        usetop, database, processes, public_path, transaction):
    def blames_holder(found):
        return pids_in(found, "tcp.listen_overflow", "culprits") == [holder]

    with WebStack(database, processes, public_path, backlog=4) as stack:
        holder = transaction("UPDATE stock SET count = 0")
        found = watch_until(usetop, processes, blames_holder,
                            lambda: [stack.request("/") for _ in range(4)])
    assert blames_holder(found), found
    assert "gunicorn" in [party["name"] for party in found["tcp.listen_overflow"]["victims"]]
    assert "waits for a database lock" in found["tcp.listen_overflow"]["summary"]
