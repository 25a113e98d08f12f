"""The metrics as real Prometheus programs read them, each started here on loopback."""

import contextlib
import json
import re
import socket
import subprocess
import urllib.parse
import urllib.request
from pathlib import Path

import pytest

from support.fake_machine import BOOT_TIME
from support.incident import incident
from support.waiting import wait_until

METRICS = ("-b", "--format", "openmetrics")
ALERTS = Path(__file__).parents[2] / "packaging/prometheus/usetop-alerts.yml"
ODD_NAME = 'b"a\\c\nk é'

pytestmark = pytest.mark.needs_command("prometheus", "promtool", "prometheus-node-exporter")


def promtool(*arguments, **options):
    result = subprocess.run(["promtool", *arguments], capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return f"127.0.0.1:{probe.getsockname()[1]}"


def fetch(address, path):
    """None until the server is ready."""
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with contextlib.suppress(OSError), direct.open(f"http://{address}{path}", timeout=20) as reply:
        return reply.read().decode()


def query(address, expression, **more):
    reply = fetch(address, "/api/v1/query?" + urllib.parse.urlencode({"query": expression, **more}))
    return reply and json.loads(reply)["data"]["result"]


@pytest.fixture
def prometheus(processes, tmp_path):
    def start(configuration):
        (tmp_path / "prometheus.yml").write_text(json.dumps(configuration))
        processes.start(
            "prometheus", f"--config.file={tmp_path}/prometheus.yml", "--log.level=error",
            f"--storage.tsdb.path={tmp_path}/data", "--storage.tsdb.retention.time=100y",
            f"--web.listen-address={(address := free_address())}",
        )
        return address

    return start


def test_every_name_of_this_machine_follows_the_conventions(usetop, tmp_path):
    usetop.run(*METRICS, "-d", 0.1, "-n", 1, "-H", "--output", path := tmp_path / "usetop.prom")
    promtool("check", "metrics", input=path.read_text())


def test_from_the_file_through_node_exporter_to_an_alert(
    usetop, machine, processes, prometheus, tmp_path
):
    usetop.run(*METRICS, *incident(machine, ODD_NAME), "--output", tmp_path / "usetop.prom")
    processes.start(
        "prometheus-node-exporter", f"--web.listen-address={(exporter := free_address())}",
        "--collector.disable-defaults", "--collector.textfile", "--log.level=error",
        f"--collector.textfile.directory={tmp_path}",
    )
    server = prometheus({
        "global": {"scrape_interval": "200ms", "evaluation_interval": "200ms"},
        "rule_files": [str(ALERTS)],
        "scrape_configs": [{"job_name": "node", "static_configs": [{"targets": [exporter]}]}],
    })
    alert = 'ALERTS{alertname="UsetopWarning",id="disk.saturated"}'
    wait_until(lambda: query(server, alert), "the alert", timeout=60)
    assert query(server, 'usetop_finding{id="disk.saturated"}')[0]["metric"]["culprit"] == ODD_NAME
    assert query(server, 'node_textfile_mtime_seconds{file=~"(.*/)?usetop.prom"}')

    # A reader never meets half a file, or a series twice, while this machine's is renewed.
    processes.start(*usetop.command(*METRICS, "-d", 0.05, "--output", tmp_path / "usetop.prom"))
    uptimes = set()

    def has_seen_several():
        page = fetch(exporter, "/metrics")
        assert "\nnode_textfile_scrape_error 0\n" in page and "usetop_finding_severity" in page
        uptimes.add(re.search(r"\nusetop_system_uptime_seconds (.*)", page)[1])
        return len(uptimes) > 5

    wait_until(has_seen_several)


def test_a_replay_fills_the_past(usetop, machine, prometheus, tmp_path):
    usetop.run("record", *incident(machine, ODD_NAME), tmp_path / "r")
    usetop.run(*METRICS, "--replay", tmp_path / "r", "-i", "--output", tmp_path / "past")
    promtool("tsdb", "create-blocks-from", "openmetrics", tmp_path / "past", tmp_path / "data")
    server = prometheus({})
    for second, reads in ((1005, "100"), (1020, "800")):
        (rate,) = wait_until(lambda: query(
            server, "irate(usetop_disk_reads_total[5s])", time=BOOT_TIME + second))
        assert rate["value"][1] == reads
    (task,) = query(server, 'usetop_process_res_bytes{pid="300"}', time=BOOT_TIME + 1020)
    assert task["metric"]["name"] == ODD_NAME


def test_the_example_alerts_are_valid_and_use_real_names(usetop):
    promtool("check", "rules", ALERTS)
    exported = usetop.text(*METRICS, "-d", 0.1, "-n", 1)
    for name in set(re.findall(r"usetop_\w+", ALERTS.read_text())) - {"usetop_finding"}:
        assert re.search(rf"^{name}[ {{]", exported, re.MULTILINE), name
