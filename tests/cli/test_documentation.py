"""The links between the pages of the manual, and the names of pages elsewhere."""

import re

from support.paths import TOP

CODE = re.compile(r"^```.*?^```|`[^`\n]*`", re.M | re.S)
FENCED_CODE = re.compile(r"^```.*?^```", re.M | re.S)


def pages():
    return [TOP / "README.md", TOP / "NEWS.md", *sorted(TOP.glob("docs/**/*.md"))]


def anchors_of(page):
    """As GitHub makes them of the headings."""
    headings = re.findall(r"^#+ (.*)", FENCED_CODE.sub("", page.read_text()), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links_of(page):
    """The file and anchor of each relative link."""
    for link in re.findall(r"\]\(([^)]*)\)", CODE.sub("", page.read_text())):
        if "://" not in link:
            name, _, anchor = link.partition("#")
            yield (page.parent / name).resolve() if name else page, anchor


def broken_links(page):
    return [f"{target.name}#{anchor}" for target, anchor in links_of(page)
            if not target.is_file() or anchor and anchor not in anchors_of(target)]


def test_every_link_resolves():
    assert [(page.name, link) for page in pages() for link in broken_links(page)] == []


def test_a_missing_page_or_heading_is_noticed(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# Now, `what`?\n```\n# prompt\n```\n[a](#now-what) [b](#prompt) [c](gone.md)")
    assert broken_links(page) == ["page.md#prompt", "gone.md#"]


def test_the_readme_leads_to_every_page():
    readme, *others = pages()
    assert set(others) - {target for target, _ in links_of(readme)} == set()


def test_the_sources_name_only_pages_that_exist():
    sources = [path for folder in ("src", "collectors", "ui")
               for path in (TOP / folder).rglob("*.[ch]")]
    sources += [TOP / "configure.ac", TOP / "packaging/debian/rules", *pages()]
    named = {name for path in sources for name in re.findall(r"docs/[\w/-]+\.md", path.read_text())}
    assert named and [name for name in named if not (TOP / name).exists()] == []
