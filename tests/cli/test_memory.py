"""The memory table, with figures worked out by hand."""

import pytest

from support.fake_changes import samples_through, values
from support.strict_json import row

MIB = 1 << 20


def mebibytes(memory, *names):
    return tuple(memory[f"{name}_bytes"] / MIB for name in names)


def vmstat(**counters):
    return {"proc/vmstat": "".join(f"{name} {count}\n" for name, count in counters.items())}


def test_what_free_shows(usetop, machine):
    machine.meminfo.update(SwapFree=1536 * 1024, HugePages_Total=100, HugePages_Free=40)
    memory = usetop.sample(*machine.sysroots())["memory"]
    assert mebibytes(memory, "total", "used", "free", "available") == (8192, 2048, 4096, 6144)
    assert mebibytes(memory, "shared", "buffers", "cache") == (64, 128, 2304)
    assert mebibytes(memory, "swap_total", "swap_used", "huge_total", "huge_free", "dirty") == (
        2048, 512, 200, 80, 4)
    assert values(memory, "used_pct", "swap_used_pct", "committed_pct") == (25, 25, 30)


@pytest.mark.parametrize("available", [None, 0, 9000 * 1024])
@pytest.mark.parametrize("lists, estimate", [
    ({}, 4096 + 128 + 2048 - 64 + 256),
    ({"Active(file)": 600 * 1024, "Inactive(file)": 400 * 1024}, 4096 + 1000 + 256),
])
def test_a_missing_or_impossible_estimate_is_made_anew(usetop, machine, available, lists, estimate):
    machine.meminfo.update(lists, MemAvailable=available)
    if available is None:
        del machine.meminfo["MemAvailable"]
    assert mebibytes(usetop.sample(*machine.sysroots())["memory"], "used", "available") == (
        8192 - estimate, estimate)


@pytest.mark.parametrize("has_sum", [True, False])
def test_huge_pages_of_every_size_count(usetop, machine, has_sum):
    machine.meminfo.update(HugePages_Total=100, HugePages_Free=40, Hugetlb=1224 * 1024)
    if not has_sum:
        del machine.meminfo["Hugetlb"]
    for size, pages, free in (("2048kB", 100, 40), ("1048576kB", 1, 1)):
        machine.files[f"sys/kernel/mm/hugepages/hugepages-{size}/nr_hugepages"] = f"{pages}\n"
        machine.files[f"sys/kernel/mm/hugepages/hugepages-{size}/free_hugepages"] = f"{free}\n"
    memory = usetop.sample(*machine.sysroots())["memory"]
    assert mebibytes(memory, "huge_total", "huge_free") == (1224, 1104)


def test_used_memory_is_never_negative(usetop, machine):
    machine.meminfo.update(MemAvailable=9000 * 1024, MemFree=9000 * 1024)
    assert mebibytes(usetop.sample(*machine.sysroots())["memory"], "used", "available") == (0, 8192)


@pytest.mark.parametrize("size, available", [(1280, 7168), (100, 6144), (2600, 8192), (8000, 6144)])
def test_the_zfs_cache_is_available_above_its_floor(usetop, machine, size, available):
    machine.files["proc/spl/kstat/zfs/arcstats"] = (
        "9 1 0x01 4 192 1 2\nname type data\n"
        f"c_min      4    {256 * MIB}\ndata_size  4    7\nsize       4    {size * MIB}\n")
    memory = usetop.sample(*machine.sysroots())["memory"]
    assert mebibytes(memory, "zfs_cache", "available", "used") == (
        size, available, 8192 - available)


def test_the_hosts_zfs_cache_is_no_part_of_a_containers_memory(usetop, machine):
    machine.files["proc/spl/kstat/zfs/arcstats"] = f"c_min 4 {MIB}\nsize 4 {1000 * MIB}\n"
    machine.files["proc/self/mountinfo"] = "9 1 0:7 /proc/meminfo /proc/meminfo rw - fuse.x x rw\n"
    for sample in usetop.samples(*machine.sysroots(2)):
        assert values(sample["memory"], "available_bytes", "zfs_cache_bytes") == (6144 * MIB, None)


def test_paging_and_pressure(usetop, machine):
    machine.vmstat.grow(pswpin=256, pswpout=512, pgpgin=2048, pgmajfault=7, oom_kill=1,
                        workingset_refault_anon=256, workingset_refault_file=768,
                        allocstall_normal=2, allocstall_movable=3)
    machine.pressure["memory"].grow(some=300_000, full=100_000)
    memory = usetop.sample(*machine.sysroots(seconds=3))["memory"]
    rates = [memory[f"{name}_bytes_per_s"] / MIB
             for name in ("swap_in", "swap_out", "swap", "page_in", "refault")]
    assert rates == [1, 2, 3, 2, 4]
    assert values(memory, "major_faults_per_s", "allocation_stalls_per_s", "oom_kills") == (7, 5, 3)
    assert values(memory, "pressure_pct", "full_pressure_pct") == (30, 10)


@pytest.mark.parametrize("counters, rates", [
    pytest.param(dict(pgscan_kswapd_dma32=10, pgscan_kswapd_normal=20, pgscan_direct_normal=5,
                      pgscan_direct_throttle=900, pgsteal_dma32=8, pgsteal_normal=4),
                 (35, 30, 5, 12), id="by zone"),
    pytest.param(dict(pgscan_kswapd=30, pgscan_direct=5, pgscan_anon=15, pgscan_file=20,
                      pgsteal_kswapd=10, pgsteal_direct=2, pgsteal_anon=3, pgsteal_file=9),
                 (35, 30, 5, 12), id="listed twice"),
    pytest.param(dict(pgscan_kswapd=0, pgscan_direct=0, pgscan_anon=0, pgscan_file=50,
                      pgsteal_kswapd=0, pgsteal_anon=0, pgsteal_file=40),
                 (50, 0, 0, 40), id="under a cgroup's limit"),
])
def test_reclaim_counts_once(usetop, machine, counters, rates):
    (sample,) = samples_through(
        usetop, machine, vmstat(**dict.fromkeys(counters, 0)), vmstat(**counters))
    assert values(sample["memory"], "scans_per_s", "background_scans_per_s", "direct_scans_per_s",
                  "reclaimed_pages_per_s") == rates
    assert sample["memory"]["oom_kills"] is None


def test_without_pressure_files_the_collector_says_what_to_do(usetop, machine):
    machine.files.update({f"proc/pressure/{name}": None for name in ("cpu", "io", "memory")})
    sample = usetop.sample("--tables", "memory,collector", *machine.sysroots())
    assert sample["memory"]["pressure_pct"] is None
    pressure = row(sample["collector"], name="pressure")
    assert pressure["state"] == "unavailable" and "psi=1" in pressure["advice"]
