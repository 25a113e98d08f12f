"""The irq and irq_cpu tables, with figures worked out by hand."""

import pytest

from support.fake_changes import samples_through, values
from support.strict_json import row


def interrupts(cpus, *lines):
    header = "".join(f"       CPU{cpu}" for cpu in cpus)
    return {"proc/interrupts": "\n".join([header, *lines, ""]), "proc/softirqs": None}


def rates(sample):
    return [values(source, "name", "count_per_s") for source in sample["irq"]]


def cells(sample):
    return [values(cell, "name", "cpu", "count_per_s") for cell in sample["irq_cpu"]]


def test_sources_and_the_cells_that_moved(usetop, machine):
    machine.interrupts["25"].grow(cpu0=100, cpu1=300)
    machine.softirqs["NET_RX"].grow(cpu1=50)
    machine.files["proc/irq/25/smp_affinity_list"] = "1\n"
    sample = usetop.sample(*machine.sysroots(seconds=2))
    assert row(sample["irq"], name="25") == dict(
        name="25", kind="device", count_per_s=400, busiest_cpu=1, busiest_cpu_pct=75, affinity="1",
        controller="PCI-MSI 409600-edge", device="eth0")
    timer = row(sample["irq"], name="LOC")
    assert values(timer, "kind", "count_per_s", "busiest_cpu", "device") == (
        "system", 0, None, "Local timer interrupts")
    assert values(row(sample["irq"], name="NET_RX"), "kind", "count_per_s") == ("soft", 50)
    assert cells(sample) == [("25", 0, 100), ("25", 1, 300), ("NET_RX", 1, 50)]
    assert values(sample["system"], "interrupts_per_s", "softirqs_per_s") == (400, 50)


def test_a_cell_that_rests_is_left_out(usetop, machine):
    samples = samples_through(usetop, machine, *(
        interrupts([0, 1], line) for line in ("9: 5 0", "9: 8 0", "9: 8 4", "9: 9 4")))
    assert list(map(cells, samples)) == [[("9", 0, 3)], [("9", 1, 4)], [("9", 0, 1)]]


def test_cells_wrap_one_by_one(usetop, machine):
    (sample,) = samples_through(
        usetop, machine,
        interrupts([0, 1, 2], f"LOC: {2**32 - 10} {2**32 - 1} 4000000000"),
        interrupts([0, 1, 2], "LOC: 15 6 4000000100"))
    assert rates(sample) == [("LOC", 132)]
    assert cells(sample) == [("LOC", 0, 25), ("LOC", 1, 7), ("LOC", 2, 100)]


def test_a_cpu_leaves_and_returns_without_a_spike(usetop, machine):
    samples = samples_through(
        usetop, machine,
        interrupts([0, 1, 4], "9: 100 5000000 300", "ERR: 1"),
        interrupts([1, 4], "9: 5000010 320", "ERR: 2"),
        interrupts([0, 4], "9: 900000 340", "ERR: 2"),
        interrupts([0, 4], "9: 900005 360", "ERR: 2"))
    assert list(map(rates, samples)) == [
        [("9", 30), ("ERR", 1)], [("9", 20), ("ERR", 0)], [("9", 25), ("ERR", 0)]]
    assert list(map(cells, samples)) == [
        [("9", 1, 10), ("9", 4, 20)], [("9", 4, 20)], [("9", 0, 5), ("9", 4, 20)]]


def test_rows_come_go_and_are_used_again(usetop, machine):
    samples = samples_through(
        usetop, machine,
        interrupts([0], "30: 9000  MSI  old", "31: 7  MSI  gone"),
        interrupts([0], "30: 4  MSI  new", "31: 9  MSI  gone"),
        interrupts([0], "8: 70000  MSI  late", "30: 10  MSI  new"))
    assert list(map(rates, samples)) == [[("30", None), ("31", 2)], [("8", None), ("30", 6)]]
    assert cells(samples[1]) == [("30", 0, 6)]
    assert row(samples[0]["irq"], name="30")["device"] == "new"


@pytest.mark.parametrize("lines, expected", [
    pytest.param(["EXT: {0} {0}", "I/O: {0} {0}", "CLK: {0} {0}  [EXT] Clock Comparator",
                  "DAS: {0} {0}  [I/O] DASD"], ["CLK", "DAS"], id="s390"),
    pytest.param(["EXT: {0} {0}", "I/O: {0} {0}"], ["EXT", "I/O"], id="s390 without parts"),
    pytest.param(["IPI0:{0} {0}  Rescheduling", "FIQ:   usb_fiq", "", "   "], ["IPI0"], id="arm"),
    pytest.param(["LOC: {0} {0}  timer events", "LOC: {0} {0}  others"], ["LOC", "LOC"],
                 id="powerpc"),
    pytest.param(["100: {0} {0}  8259 Edge  a", "NMI: {0} {0}", "20: {0} {0}", "3: {0} {0}"],
                 ["3", "20", "100", "NMI"], id="natural order"),
])
def test_each_interrupt_counts_once(usetop, machine, lines, expected):
    (sample,) = samples_through(usetop, machine, *(
        interrupts([0, 1], *(line.format(count) for line in lines))
        for count in (3_000_000_000, 3_000_000_005)))
    assert rates(sample) == [(name, 10) for name in expected]


@pytest.mark.parametrize("description, controller, device", [
    ("IR-PCI-MSI    327680-edge      xhci_hcd, my card", "IR-PCI-MSI 327680-edge",
     "xhci_hcd, my card"),
    ("GICv3  27 Level     arch_timer", "GICv3 27 Level", "arch_timer"),
    ("IO-APIC-edge      timer", "IO-APIC-edge", "timer"),
    ("IO-APIC   9-fasteoi", "IO-APIC 9-fasteoi", None),
])
def test_device_names(usetop, machine, description, controller, device):
    machine.interrupts["24"].description = description
    source = row(usetop.sample(*machine.sysroots())["irq"], name="24")
    assert values(source, "controller", "device") == (controller, device)
