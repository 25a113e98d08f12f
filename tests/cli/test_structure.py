"""CI's check of the order of folders and of type names, on small trees."""

import subprocess
import sys

import pytest

from support.paths import TOP

PAGE = "docs/contributing/architecture.md"
SOUND = {
    PAGE: "| `src/low/`, `src/high/` | Not `ui/` yet |\n| `ui/` | The top |\n",
    "src/low/low.h": "typedef struct Hidden Hidden;\ntypedef struct Low {\n} Low;\n",
    "src/high/high.h": '#include "low/low.h"\ntypedef struct Hidden Hidden;\n',
    "ui/main.c": '#include "high/high.h"\n// not struct Low {\nstruct Hidden {\n};\n',
}


def faults(top, changes):
    for name, text in (SOUND | changes).items():
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_text(text)
    result = subprocess.run([sys.executable, "-B", TOP / ".ci/structure.py", top],
                            capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (1 if result.stdout else 0, "")
    return result.stdout


def test_a_sound_tree_passes(tmp_path):
    assert faults(tmp_path, {}) == ""


@pytest.mark.parametrize("include", ['"high/high.h"', "<high/high.h>", '"src/high/high.h"',
                                     '"ui/main.c"'])
def test_an_include_against_the_order_fails(tmp_path, include):
    said = faults(tmp_path, {"src/low/low.c": f"\n#  include {include}\n"})
    assert said.startswith("src/low/low.c:2: includes ") and "comes after src/low/" in said


def test_the_order_must_list_exactly_the_folders(tmp_path):
    page = SOUND[PAGE] + "| `src/low/`, `src/gone/` | |\n"
    said = faults(tmp_path, {PAGE: page, "src/new/new.c": ""})
    for fault in ("list src/low/ once", "list src/new/ once", "src/gone/, which has no sources"):
        assert fault in said


@pytest.mark.parametrize("definition", [
    "struct Low {\n};", "typedef enum Low : uint8_t { ONE } Low;", "typedef union {\n} Low;",
    "typedef ARRAY_OF(Hidden *) Low;", "typedef void (*Low)(int);", "typedef bool Low(Hidden *);",
    "typedef struct Hidden Low;", "typedef struct [[gnu::packed]] Low { int one; } Low;",
])
def test_a_type_name_is_defined_once(tmp_path, definition):
    assert faults(tmp_path, {"ui/more.c": definition + "\n"}) == (
        "the type Low is defined more than once: src/low/low.h, ui/more.c\n")
