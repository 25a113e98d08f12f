"""The recipes of docs/probes.md, on the real programs."""

import re
import signal
import subprocess
from pathlib import Path

import pytest

from support import attached, paths, postgres, probes, strict_json
from support.latency import counts


@pytest.fixture(scope="module")
def tracer(usetop):
    return probes.require_bpf(usetop)


def require_marker(tracer, file, name):
    if f":{name}" not in tracer.run("markers", file, status=None).stdout:
        pytest.skip(f"needs a {file} that was built with markers")


def test_postgresql_under_pgbench(tracer, processes):
    if not postgres.find_programs():
        pytest.skip("needs PostgreSQL")
    require_marker(tracer, postgres.find_programs() / "postgres", "query__start")
    with postgres.running() as server:
        script = Path(server.folder, "script.sql")
        script.write_text("SELECT abalance FROM pgbench_accounts WHERE aid = 7;\n")
        markers = ("query__start", "query__done", "--text", 1)
        probe = attached.start(tracer, processes, "latency", "-p", server.pid, *markers)
        report = server.run(server.client("pgbench", "-n", "-f", script, "-c", 3, "-t", 400)).stdout
        server.run(server.client("psql", "-c", "SELECT pg_sleep(0.1)"))
        server.run(server.client("psql", "-c", "SELECT 1 / 0"), check=False)
        probe.send_signal(signal.SIGINT)
        result = attached.result_of(probe)
    transactions = int(re.search(r"actually processed: (\d+)", report)[1])
    assert counts(result) == (transactions + 1, 1, 0)
    assert sorted(row["count"] for row in result["latency"]) == [1, 400, 400, 400]
    slowest = {event["text"]: event["duration_seconds"] for event in result["slow_event"]}
    assert slowest["SELECT pg_sleep(0.1)"] >= 0.1


@pytest.mark.needs_command("java")
def test_the_jit_of_openjdk(tracer, tmp_path):
    library = Path(paths.find_command("java")).resolve().parents[1] / "lib/server/libjvm.so"
    require_marker(tracer, library, "method__compile__begin")
    markers = ("method__compile__begin", "method__compile__end", "--text", "3:4,5:6")
    java = ("java", "-Xbatch", "-XX:-UsePerfData", "-XX:+PrintCompilation", "--list-modules")
    output = tmp_path / "result"
    options = ("--file", library, "--format", "json", "--output", output)
    log = tracer.text("latency", *markers, *options, "--", *java)
    (result,) = strict_json.parse_lines(output.read_text())
    compiled = [line for line in log.splitlines() if re.search(r"::.* \(\d+ bytes\)$", line)]
    assert counts(result) == (len(compiled), 0, 0) and len(compiled) > 10
    assert all("Compiler" in row["name"] for row in result["latency"])
    for event in result["slow_event"]:
        # The log writes a lambda's hidden class as NAME/0xADDRESS.
        assert event["text"].replace("/", ".").replace("+0x", "/0x").replace(" ", "::") in log


def test_the_garbage_collector_of_python(tracer, tmp_path):
    require_marker(tracer, "/usr/bin/python3", "gc__start")

    def collections(count):
        script = tmp_path / "script"
        script.write_text(f"#!/usr/bin/python3 -S\nimport gc\n{'gc.collect();' * count}\n")
        script.chmod(0o755)
        return counts(probes.result_of(tracer, "latency", "gc__start", "gc__done", "--", script))

    assert collections(25) == (collections(5)[0] + 20, 0, 0)


@pytest.mark.needs_command("ruby")
def test_the_garbage_collector_of_ruby(tracer, processes):
    require_marker(tracer, paths.find_command("ruby"), "gc__mark__begin")
    script = "GC.start; puts; $stdout.flush; $stdin.read; 7.times { GC.start }; exit!"
    ruby = processes.start("ruby", "--disable-gems", "-e", script, stdin=subprocess.PIPE)
    ruby.stdout.readline()
    markers = ("gc__mark__begin", "gc__mark__end")
    probe = attached.start(tracer, processes, "latency", "-p", ruby.pid, *markers)
    ruby.stdin.close()
    assert counts(attached.result_of(probe)) == (7, 0, 0)
