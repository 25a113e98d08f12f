"""The timeline as an SVG page and as a trace, in a browser."""

import json
import os
import re
import shutil
from collections import Counter
from xml.etree import ElementTree

import pytest

from support import probes, strict_json
from support.browser import Browser
from support.processes import Processes

pytestmark = pytest.mark.needs_root
SVG = "{http://www.w3.org/2000/svg}"
AWKWARD_NAME, AS_TEXT = b'<script>]]>&"\x1b\xff', '<script>]]>&"??'
CPU = max(os.sched_getaffinity(0))

# The trace engine of Chromium's DevTools, as its Performance panel uses it.
READ_TRACE = """(async file => {
    const engine = await import(location.href);
    const model = engine.TraceModel.Model.createWithAllHandlers();
    await model.parse(file.traceEvents);
    const {Meta, Renderer, Flows} = model.parsedTrace().data;
    const tracks = [...Renderer.processes].flatMap(([pid, {threads}]) =>
        [...threads].map(([tid, thread]) => ({
            tid, process: Meta.processNames.get(pid)?.args.name, name: thread.name,
            slices: thread.entries.map(entry => entry.name)})));
    return {tracks, flows: Flows.flows.length};
})"""


@pytest.fixture(scope="module")
def folder(usetop, program, tmp_path_factory):
    """It holds both files, of two threads with an awkward name that wake each other."""
    folder = tmp_path_factory.mktemp("timeline")
    target = os.fsdecode(bytes(folder) + b"/" + AWKWARD_NAME)
    shutil.copy(program("waiting"), target)
    for name in ("svg", "trace"):
        line = probes.require(usetop, "timeline").command(
            "timeline", "--format", name, "--output", folder / f"timeline.{name}",
            "--", target, "ping-pong", 40)
        # Neither a migration nor a quota cuts a wait into parts.
        with probes.real_time():
            probes.run_tool("taskset", "-c", CPU, *line)
    return folder


@pytest.fixture(scope="module")
def browser(folder):
    with Processes() as processes:
        yield Browser(processes, folder)


def test_a_name_stays_text_in_a_page_that_needs_nothing_else(folder):
    page = folder / "timeline.svg"
    root = ElementTree.parse(page).getroot()
    assert len(list(root.iter(f"{SVG}script"))) == 1
    lanes = [text.text for text in root.iter(f"{SVG}text") if text.get("class") == "lane-name"]
    assert f"CPU {CPU}" in lanes and any(lane.startswith(f"{AS_TEXT} (") for lane in lanes)
    assert set(re.findall(r"\w+://[^\"']*", page.read_text())) == {"http://www.w3.org/2000/svg"}


def longest_wait_box(browser):
    """Where the longest stroke of a wait is drawn, and the same of its lane's bed."""
    return browser.evaluate("""(() => {
        const row = document.querySelector('.longest').dataset;
        const path = document.querySelector(`[data-thread='${row.actor}'] .wait`);
        const bed = document.querySelector('.bed').getBoundingClientRect();
        const [x, width] = [...path.getAttribute('d').matchAll(/M(\\S+) 0h([\\d.]+)/g)]
            .map(found => [+found[1], +found[2]]).sort((left, right) => right[1] - left[1])[0];
        return {x: bed.x + x, y: path.getBoundingClientRect().y, width, whole: bed.width};
    })()""")


@pytest.mark.needs_command("chromium")
def test_zoom_in_a_browser(browser, folder):
    browser.open((folder / "timeline.svg").as_uri())
    before = longest_wait_box(browser)
    row = browser.evaluate(
        "document.querySelector('.longest tspan').getBoundingClientRect().toJSON()")
    browser.drag(*[(row["x"] + 5, row["y"] + 5)] * 2)
    zoomed = longest_wait_box(browser)
    assert zoomed["width"] >= zoomed["whole"] * 0.6

    left, y = zoomed["x"] + zoomed["width"] / 4, zoomed["y"]
    browser.mouse("Moved", left, y)
    tip = browser.evaluate("document.querySelector('#tip text').textContent")
    assert tip.startswith(f"{AS_TEXT} (") and " waited for " in tip
    browser.drag((left, y), (left + zoomed["width"] / 2, y))
    assert longest_wait_box(browser)["width"] > 1.3 * zoomed["width"]

    browser.press("Escape")
    assert longest_wait_box(browser) == before
    assert browser.evaluate("document.querySelectorAll('#overlay .arrow').length") >= 30
    browser.press("w")
    assert browser.evaluate("(to - from) / total") == pytest.approx(0.5)


@pytest.mark.needs_command("chromium")
def test_a_real_reader_finds_every_slice_of_the_trace(browser, folder):
    trace = strict_json.parse((folder / "timeline.trace").read_text())
    browser.open("devtools://devtools/bundled/models/trace/trace.js")
    read = browser.evaluate(f"{READ_TRACE}({json.dumps(trace)})")
    tracks = [track for track in read["tracks"] if track["slices"]]
    written = Counter(event["tid"] for event in trace["traceEvents"] if event["ph"] in "XI")
    assert {track["tid"]: len(track["slices"]) for track in tracks} == written

    name = AWKWARD_NAME.decode(errors="replace")
    (cpu,) = (track for track in tracks if track["name"] == f"CPU {CPU}")
    threads = [track for track in tracks if track["name"] == name]
    assert cpu["process"] == "CPUs" and cpu["slices"].count(name) >= 70
    assert [(track["process"], set(track["slices"])) for track in threads] == 2 * [
        (name, {"running", "waiting", "wakeup"})]
    assert 30 <= read["flows"] <= sum(event["ph"] == "f" for event in trace["traceEvents"])


def test_slices_of_a_track_never_overlap_and_flows_end_inside_them(folder):
    events = strict_json.parse((folder / "timeline.trace").read_text())["traceEvents"]
    slices = sorted(
        (each["tid"], round(each["ts"] * 1000), round((each["ts"] + each["dur"]) * 1000))
        for each in events if each["ph"] == "X")
    assert all(one[0] != other[0] or one[2] <= other[1] for one, other in zip(slices, slices[1:]))
    ends = [each for each in events if each["ph"] == "f"]
    assert len(ends) >= 30
    for end in ends:
        assert any(tid == end["tid"] and start <= round(end["ts"] * 1000) <= stop
                   for tid, start, stop in slices)
