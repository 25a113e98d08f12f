"""Trees captured from real machines: all load, and sysstat's own give its published figures."""

import bz2
import json
import shutil

import pytest

from support.fake_machine import sysroot_arguments
from support.strict_json import row

KIB = 1024
CPU_COLUMNS = {"%usr": "user_pct", "%nice": "nice_pct", "%sys": "system_pct", "%irq": "irq_pct",
               "%iowait": "iowait_pct", "%steal": "steal_pct", "%soft": "softirq_pct",
               "%idle": "idle_pct"}
# Each table's columns in sar's report: the field, and how many of its units make one of sar's.
SAR_COLUMNS = {
    "system": {**CPU_COLUMNS, "proc/s": "forks_per_s", "cswch/s": "context_switches_per_s",
               "plist-sz": "threads", "ldavg-1": "load1", "ldavg-15": "load15"},
    "cpu": CPU_COLUMNS,
    "memory": {"kbmemused": ("used_bytes", KIB), "%memused": "used_pct", "%commit": "committed_pct",
               "kbavail": ("available_bytes", KIB), "kbcached": ("page_cache_bytes", KIB),
               "kbdirty": ("dirty_bytes", KIB), "kbslab": ("slab_bytes", KIB),
               "kbswpfree": ("swap_free_bytes", KIB), "pgsteal/s": "reclaimed_pages_per_s",
               "fault/s": "faults_per_s"},
    "disk": {"tps": "requests_per_s", "rkB/s": ("read_bytes_per_s", KIB), "%util": "busy_pct",
             "wkB/s": ("write_bytes_per_s", KIB), "dkB/s": ("discard_bytes_per_s", KIB),
             "aqu-sz": "queue_length", "await": ("await_seconds", 0.001)},
    "net": {"rxpck/s": "rx_packets_per_s", "txpck/s": "tx_packets_per_s", "%ifutil": "busy_pct",
            "rxkB/s": ("rx_bytes_per_s", KIB), "txkB/s": ("tx_bytes_per_s", KIB),
            "rxmcst/s": "rx_multicast_per_s", "rxdrop/s": "rx_drops_per_s",
            "rxfram/s": "rx_frame_errors_per_s", "coll/s": "collisions_per_s"},
    "tcp": {"totsck": "all_sockets", "tcp-tw": "time_wait_sockets"},
    "softnet": {"total/s": "packets_per_s", "squeezd/s": "squeezes_per_s"},
}
ROW_HEADINGS = {"cpu": "CPU", "softnet": "CPU", "disk": "DEV", "net": "IFACE"}


def sar_figures(report, time):
    """{(the heading of the rows or None, the row's name or None, the column): its figure}"""
    figures = {}
    for block in report.split("\n\n"):
        heading, *lines = (line.split() for line in block.strip().splitlines())
        for line in (line for line in lines if line[0] == time):
            has_rows = heading[1] in ROW_HEADINGS.values()
            place = (heading[1], line[1]) if has_rows and line[1] != "all" else (None, None)
            figures.update({(*place, column): text for column, text in zip(heading, line)})
    return figures


def places_and_rows(sample, table):
    if table not in ROW_HEADINGS:
        return [((None, None), sample[table])]
    return [((ROW_HEADINGS[table], str(each.get("name", each.get("cpu")))), each)
            for each in sample[table]]


@pytest.mark.parametrize("first, time, remade", [(1, "13:20:19", []),
                                                 (2, "13:20:29", ["sdb", "enp6s0"])])
def test_sysstat_pairs_give_sars_figures(usetop, captures, first, time, remade):
    roots = (captures / f"sysstat-root{number}" for number in (first, first + 1))
    sample = usetop.sample(*sysroot_arguments(*roots))
    published = sar_figures((captures / "sysstat-expected/expected.sar-all").read_text(), time)
    ours, theirs = {}, {}
    for table, columns in SAR_COLUMNS.items():
        for place, each in places_and_rows(sample, table):
            for column, field in columns.items():
                name, unit = field if isinstance(field, tuple) else (field, 1)
                # Where sar has nothing to divide by it prints 0, and usetop says unknown.
                if (*place, column) in published and each[name] is not None:
                    ours[(*place, column)] = each[name] / unit
                    theirs[(*place, column)] = float(published[(*place, column)])
    assert [(key, ours[key], theirs[key]) for key in ours
            if abs(ours[key] - theirs[key]) > 0.0051] == []
    assert len(ours) > 200
    assert not {name for _, name, _ in ours} & set(remade)


def test_sysstat_pair_gives_iostats_figures(usetop, captures):
    fields = [(f"{kind}{ending}", unit) for kind in ("read", "write", "discard")
              for ending, unit in (("s_per_s", 1), ("_bytes_per_s", KIB), ("_merges_per_s", 1),
                                   ("_merge_pct", 1), ("_await_seconds", 0.001),
                                   ("_size_bytes", KIB))]
    roots = (captures / "sysstat-root2", captures / "sysstat-root3")
    disks = usetop.sample(*sysroot_arguments(*roots))["disk"]
    reports = (captures / "sysstat-expected/expected.iostat-x-ALL-p-ALL").read_text()
    lines = map(str.split, reports.split("Device")[3].strip().splitlines())
    published = {name: figures for name, *figures in lines}
    for name in ("sda", "sda1", "sdq", "sdr"):
        ours = [(row(disks, name=name)[field] or 0) / unit for field, unit in fields]
        theirs = list(map(float, published[name][:len(fields)]))
        assert ours == pytest.approx(theirs, abs=0.0051) and any(ours), name


def test_sysstat_pair_gives_mpstats_interrupts(usetop, captures):
    """Cell by cell, because sar's sums lose the counts of the CPU that goes offline."""
    roots = (captures / "sysstat-root1", captures / "sysstat-root2")
    report = json.loads((captures / "sysstat-expected/expected.mpstat-A-JSON").read_text())
    (published,) = report["sysstat"]["hosts"][0]["statistics"]
    theirs = {(source["name"], int(cpu["cpu"])): source["value"]
              for cpu in published["individual-interrupts"] + published["soft-interrupts"]
              for source in cpu["intr"] if source["value"] > 0}
    cells = usetop.sample(*sysroot_arguments(*roots))["irq_cpu"]
    ours = {(cell["name"], cell["cpu"]): cell["count_per_s"] for cell in cells if cell["cpu"] < 8}
    assert ours == pytest.approx(theirs, abs=0.0051) and len(ours) > 50


def test_every_root_loads(usetop, captures):
    tables = {"stat": "cpu", "diskstats": "disk", "net/dev": "net", "interrupts": "irq",
              "softirqs": "irq", "net/softnet_stat": "softnet"}
    roots = [root for root in captures.iterdir() if root.is_dir() and "expected" not in root.name]
    assert roots
    for root in roots:
        sample = usetop.sample("-H", *sysroot_arguments(root, root))
        for file, table in tables.items():
            assert sample[table] or not (root / "proc" / file).exists(), (root.name, table)
        if (root / "proc/meminfo").exists():
            assert 0 <= sample["memory"]["used_bytes"] <= sample["memory"]["total_bytes"], root.name


def test_interrupts_of_1152_cpus(usetop, captures, tmp_path):
    source = captures / "pcp-irq-1152cpu/proc"
    text = bz2.decompress((source / "interrupts.bz2").read_bytes()).decode()
    lines = text.splitlines()
    index = next(index for index, line in enumerate(lines) if line.split()[0] == "LOC:")
    words = lines[index].split()
    words[1152] = str(int(words[1152]) + 500)
    later = "\n".join([*lines[:index], " ".join(words), *lines[index + 1:]])
    for uptime, content in ((10, text), (12, later)):
        shutil.copytree(source, tmp_path / f"{uptime}/proc", copy_function=shutil.copyfile)
        (tmp_path / f"{uptime}/proc").chmod(0o755)
        (tmp_path / f"{uptime}/proc/interrupts").write_text(content)
        (tmp_path / f"{uptime}/proc/uptime").write_text(f"{uptime}.00 0.00\n")
    sample = usetop.sample(*sysroot_arguments(tmp_path / "10", tmp_path / "12"))
    assert sum(each["kind"] != "soft" for each in sample["irq"]) == len(lines) - 1
    assert sample["irq_cpu"] == [{"name": "LOC", "cpu": 1151, "count_per_s": 250}]
