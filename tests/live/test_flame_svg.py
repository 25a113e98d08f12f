"""The SVG flame graph, as XML and in a browser."""

import json
import re
import subprocess
from xml.etree import ElementTree

import pytest

from support import browser, probes
from support.processes import environment

SVG = "{http://www.w3.org/2000/svg}"
AWKWARD_NAME = b'</text><script>window.ran=1</script>]]>&"; \x1b[31m\xff'

# Acts as a user would, and writes down what it sees.
VISITOR = """<script><![CDATA[
const boxes = [...document.querySelectorAll('#frames > svg')];
const named = name => boxes.find(box => box.querySelector('text').textContent === name);
const bounds = name => named(name).querySelector('rect').getBoundingClientRect();
const widths = () => Object.fromEntries(['sixty', 'forty', 'thirty', 'main'].map(
    name => [name, 100 * bounds(name).width / bounds('all').width]));
const seen = {before: widths()};
const target = document.elementFromPoint(bounds('forty').x + 9, bounds('forty').y + 9);
target.dispatchEvent(new MouseEvent('click', {bubbles: true}));
seen.zoomed = widths();
const field = document.getElementById('search');
field.value = 'THIRTY';
field.dispatchEvent(new Event('input'));
seen.matched = document.getElementById('matched').textContent;
seen.fills = ['thirty', 'forty'].map(name => getComputedStyle(named(name).children[1]).fill);
document.dispatchEvent(new KeyboardEvent('keydown', {key: 'Escape'}));
seen.after = widths();
seen.ran = window.ran ?? 0;
document.getElementById('details').textContent = 'SEEN' + JSON.stringify(seen) + 'END';
]]></script>"""


@pytest.fixture(scope="module")
def graph(usetop, program, tmp_path_factory):
    """Of the 60/30/10 program, with `ten` renamed to something awkward."""
    folder = tmp_path_factory.mktemp("flame")
    target, path = folder / "shares", folder / "flame.svg"
    probes.run_tool("objcopy", b"--redefine-sym=ten=" + AWKWARD_NAME, program("shares"), target)
    probes.require(usetop).run("profile", "--format", "svg", "--output", path, "--", target, 0.6)
    return path


def test_a_name_stays_text(graph):
    root = ElementTree.parse(graph).getroot()
    assert len(list(root.iter(f"{SVG}script"))) == 1
    names = {text.text for text in root.iter(f"{SVG}text")}
    assert {"all", "main", '</text><script>window.ran=1</script>]]>&"; ?[31m?'} <= names


def test_it_refers_to_nothing_outside(graph):
    addresses = set(re.findall(r"\w+://[^\"']*", graph.read_text()))
    assert addresses == {"http://www.w3.org/2000/svg", "http://www.w3.org/1999/xhtml"}


def test_a_name_stays_one_frame_in_the_other_formats(usetop, graph):
    target = graph.with_name("shares")
    folded = usetop.run("profile", "--format", "folded", "--", target, 0.3).stderr
    assert ';forty;</text><script>window.ran=1</script>]]>&": ?[31m? ' in folded
    text = usetop.run("profile", "--calls", "--", target, 0.3).stderr
    assert "window.ran" in text and "\x1b" not in text


def visit(page):
    command = [*browser.command(page.parent), "--dump-dom", page.as_uri()]
    env = environment({"HOME": page.parent})
    dom = subprocess.run(command, env=env, capture_output=True, text=True, timeout=120).stdout
    return json.loads(re.search(r"SEEN(\{.*\})END", dom)[1])


@pytest.mark.needs_command("chromium")
def test_zoom_and_search_in_a_browser(graph):
    page = graph.with_name("visited.svg")
    page.write_text(graph.read_text().removesuffix("</svg>\n") + VISITOR + "</svg>")
    seen = visit(page)
    before, zoomed = seen["before"], seen["zoomed"]
    assert 20 < before["forty"] < 60 < before["main"]
    assert zoomed["forty"] == zoomed["main"] == pytest.approx(100) and zoomed["sixty"] == 0
    assert zoomed["thirty"] == pytest.approx(100 * before["thirty"] / before["forty"], abs=0.5)
    assert float(seen["matched"].split("%")[0]) == pytest.approx(before["thirty"], abs=0.2)
    assert seen["fills"][0] == "rgb(201, 160, 245)" != seen["fills"][1]
    assert seen["after"] == pytest.approx(before, abs=0.1)
    assert not seen["ran"]
