"""--format html."""

import re
from html.parser import HTMLParser

from support.fake_machine import sysroot_arguments
from support.incident import calm, incident, seconds_pass

HTML = ("--format", "html")


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.source, self.elements, self.texts = source, [], []
        self.feed(source)
        self.text = " ".join(" ".join(self.texts).split())

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.texts.append(data)

    def shape(self, **wanted):
        """The path of the first element with these attributes."""
        wanted = {name.rstrip("_"): value for name, value in wanted.items()}
        return next(each["d"] for _, each in self.elements if wanted.items() <= each.items())

    def bands(self, name):
        """Where a shared shape's bands lie, as shares of the time axis."""
        left, _, width, _ = map(float, re.search(r"viewBox='(.*?)'", self.source)[1].split())
        bands = [[round((float(edge) - left) / width, 2) for edge in band]
                 for band in re.findall(r"M(\S+) 0H([\d.]+)", self.shape(id=name))]
        return [band for band in bands if band[1] > 0]


def test_a_replay_has_findings_charts_and_programs(usetop, machine, tmp_path):
    roots = incident(machine)
    usetop.run("record", *roots, tmp_path / "r")
    page = Page(usetop.text("--replay", tmp_path / "r", *HTML))
    advice = re.compile("<dt>Next<dd>.*?</dl>")  # It fits the time of reading.
    assert advice.sub("", page.source) == advice.sub("", usetop.text("-b", *HTML, *roots))
    assert "2023-11-14 22:30:00 to 22:30:20 UTC; 20 samples cover 20 s" in page.text
    assert "Culprits backup (300)" in page.text
    assert re.search(r"mean peak sda 5[23]% 100%", page.text)
    assert "backup 10 s 15% 30%" in page.text and "web 20 s 20% 20% 200 MiB" in page.text
    ((start, end),) = page.bands("mark1")
    assert 0.5 <= start < 0.8 and end == 1 and page.bands("gaps") == []


def test_a_check_keeps_its_status_and_adds_the_checklist(usetop, machine):
    roots = incident(machine)
    status = usetop.run("check", *roots, status=None).returncode
    page = Page(usetop.text("check", *HTML, *roots, status=status))
    assert status in (1, 2) and page.source.count("<!DOCTYPE") == 1
    assert "Checklist" in page.text and "disk.saturated" in page.text and page.bands("mark1")


def test_programs_come_right_after_the_findings(usetop, machine):
    source = usetop.text("check", *HTML, *incident(machine), status=None)
    assert re.findall("<h2>(.*?)</h2>", source)[:3] == ["Programs", "Checklist", "CPU"]
    assert source.rindex("</article>") < source.index("there for") < source.index("<h2>Checklist")


def test_names_stay_text_and_nothing_is_fetched(usetop, machine):
    name = "<i x='&\">\x1b\udcff"
    machine.files["proc/sys/kernel/hostname"] = "</title><script>x</script>\n"
    page = Page(usetop.text("-b", *HTML, *incident(machine, name)))
    assert "Culprits <i x='&\">?? (300)" in page.text and "</title><script>x" in page.text
    assert not {tag for tag, _ in page.elements} & {"script", "i", "img", "link"}
    assert all(each.get("href", "#").startswith("#") for _, each in page.elements)
    assert "url(" not in page.source and "http:" not in page.source


def test_a_gap_stays_a_gap(usetop, machine, tmp_path):
    for _ in range(2):
        usetop.run("record", *calm(machine).sysroots(5), tmp_path / "r")
        machine.advance(10)
    page = Page(usetop.text("--replay", tmp_path / "r", *HTML))
    assert page.bands("gaps") == [[0.25, 0.75]]
    assert page.shape(class_="mean").count("M") == 2


def test_one_busy_second_in_a_day_keeps_its_peak(usetop, machine):
    roots = [machine.snapshot()]
    for seconds, busy in ((40_000, 0), (1, 100), (46_000, 0)):
        for cpu in machine.cpus:
            cpu.grow(user=busy)
        machine.advance(seconds)
        roots.append(machine.snapshot())
    page = Page(usetop.text("-b", *HTML, *sysroot_arguments(*roots)))
    assert re.search(r"V0H\d+V400", page.shape(class_="peak")) and "busy 0.0% 100%" in page.text


def test_a_late_program_displaces_a_crowd(usetop, machine):
    for pid in range(100, 160):
        machine.add_process(pid, f"small{pid}").main.use_cpu(user_pct=1)
    roots = [machine.snapshot(), *seconds_pass(machine, 1)]
    machine.add_process(900, "late").main.use_cpu(user_pct=90)
    roots += seconds_pass(machine, 1)
    page = Page(usetop.text("-b", *HTML, *sysroot_arguments(*roots)))
    assert "mean peak late 90% 90%" in page.text


def test_blindness_is_not_health(usetop, machine):
    machine.files["proc/meminfo"] = None
    text = Page(usetop.text("-b", *HTML, *machine.sysroots())).text
    assert "No verdict" in text and "In use unknown" in text and "Not checked" in text


def test_this_machine(usetop):
    assert "3 samples cover" in Page(usetop.text("-b", "-d", 0.1, "-n", 3, *HTML)).text


def test_what_makes_no_page_is_refused(usetop, machine):
    assert "two snapshots" in usetop.error("-b", *HTML, "--sysroot", machine.snapshot())
    assert "whole machine" in usetop.error("-b", *HTML, "-p", 1)
