"""The cells of a screen, from tmux's coloured capture."""

import re
import unicodedata
from dataclasses import dataclass, replace

TOKEN = re.compile(r"\x1b\[([0-9;:]*)m|(.)", re.DOTALL)
LINE_DRAWING = dict(zip("jklmnqtuvwxa0`~", "┘┐┌└┼─├┤┴┬│▒█◆·"))
SHIFT_OUT, SHIFT_IN = "\x0e", "\x0f"
ATTRIBUTES_ON = {1: "bold", 2: "dim", 3: "italic", 4: "underline", 7: "reverse"}
ATTRIBUTES_OFF = {22: ["bold", "dim"], 23: ["italic"], 24: ["underline"], 27: ["reverse"]}


@dataclass(frozen=True)
class Cell:
    """A colour is None (the default), a palette index, or (red, green, blue)."""

    text: str = " "  # Empty in the right half of a wide character.
    foreground: object = None
    background: object = None
    bold: bool = False
    dim: bool = False
    italic: bool = False
    underline: bool = False
    reverse: bool = False

    @property
    def is_selected(self):
        """In the default theme."""
        return self.background == 25


def _colour(code, codes):
    if code % 10 == 9:
        return None
    if code % 10 != 8:
        return code % 10 + (8 if code >= 90 else 0)
    return next(codes) if next(codes) == 5 else (next(codes), next(codes), next(codes))


def _restyle(style, parameters):
    codes = (int(part.split(":")[0] or 0) for part in parameters.split(";"))
    for code in codes:
        if code == 0:
            style = Cell()
        elif code in ATTRIBUTES_ON:
            style = replace(style, **{ATTRIBUTES_ON[code]: True})
        elif code in ATTRIBUTES_OFF:
            style = replace(style, **dict.fromkeys(ATTRIBUTES_OFF[code], False))
        elif code // 10 in (3, 9):
            style = replace(style, foreground=_colour(code, codes))
        elif code // 10 in (4, 10):
            style = replace(style, background=_colour(code, codes))
    return style


def _append(line, character, style):
    if line and unicodedata.category(character) in ("Mn", "Me", "Cf"):
        base = -1 if line[-1].text else -2
        line[base] = replace(line[base], text=line[base].text + character)
        return
    line.append(replace(style, text=character))
    if unicodedata.east_asian_width(character) in "WF":
        line.append(replace(style, text=""))


def parse(capture, columns):
    """A list of lines, each of `columns` cells."""
    lines, line, style, drawing_lines = [], [], Cell(), False
    for token in TOKEN.finditer(capture):
        parameters, character = token.groups()
        if character is None:
            style = _restyle(style, parameters)
        elif character in (SHIFT_OUT, SHIFT_IN):
            drawing_lines = character == SHIFT_OUT
        elif character == "\n":
            lines.append((line + [Cell()] * columns)[:columns])
            line = []
        elif drawing_lines:
            _append(line, LINE_DRAWING.get(character, character), style)
        else:
            _append(line, character, style)
    return lines
