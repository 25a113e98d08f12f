"""Draws the cells of a screen as a picture."""

import functools
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from PIL import Image, ImageColor, ImageDraw, ImageFont

FONT_PIXELS = 15
CELL_WIDTH, CELL_HEIGHT, BASELINE = 9, 18, 14
MARGIN = 8

SHADES = {"░": 0.25, "▒": 0.5, "▓": 0.75}
# Quarters of a cell: 1 upper left, 2 upper right, 4 lower left, 8 lower right.
QUADRANTS = dict(zip("▀▐▖▗▘▙▚▛▜▝▞▟", (3, 10, 4, 8, 1, 13, 9, 7, 11, 2, 6, 14)))
# The column and row of each bit of a braille pattern.
BRAILLE_DOTS = [(0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (0, 3), (1, 3)]
LINE_ARMS = {
    "─": "lr", "│": "ud", "┌": "rd", "┐": "ld", "└": "ru", "┘": "lu",
    "├": "udr", "┤": "udl", "┬": "lrd", "┴": "lru", "┼": "lrud",
}


@dataclass(frozen=True)
class Theme:
    foreground: str
    background: str
    sixteen_colours: str

    def rgb(self, colour, default):
        if colour is None:
            return ImageColor.getrgb(default)
        if isinstance(colour, tuple):
            return colour
        if colour < 16:
            return ImageColor.getrgb("#" + self.sixteen_colours.split()[colour])
        if colour < 232:
            steps = ((colour - 16) // 36, (colour - 16) // 6 % 6, (colour - 16) % 6)
            return tuple(55 + 40 * step if step else 0 for step in steps)
        return (8 + 10 * (colour - 232),) * 3


# The Tango palette, which many terminals start with on either background.
TANGO = """2e3436 cc0000 4e9a06 c4a000 3465a4 75507b 06989a d3d7cf
           555753 ef2929 8ae234 fce94f 729fcf ad7fa8 34e2e2 eeeeec"""
DARK = Theme("#d8d8d8", "#16181c", TANGO)
LIGHT = Theme("#202020", "#ffffff", TANGO)


@functools.lru_cache(maxsize=None)
def _font(bold):
    name = "DejaVuSansMono-Bold.ttf" if bold else "DejaVuSansMono.ttf"
    path = next(Path("/usr/share/fonts").rglob(name), None)
    if not path:
        raise FileNotFoundError(f"{name} is not installed")
    return ImageFont.truetype(str(path), FONT_PIXELS)


def _blend(colour, background, share):
    return tuple(round(a * share + b * (1 - share)) for a, b in zip(colour, background))


def _block_parts(character):
    """The filled rectangles of a block element: left, top, right and bottom in eighths."""
    if "▁" <= character <= "█":
        return [(0, ord("█") - ord(character), 8, 8)]
    if "▉" <= character <= "▏":
        return [(0, 0, ord("▐") - ord(character), 8)]
    if character in QUADRANTS:
        quarters = [(0, 0, 4, 4), (4, 0, 8, 4), (0, 4, 4, 8), (4, 4, 8, 8)]
        return [part for bit, part in enumerate(quarters) if QUADRANTS[character] >> bit & 1]
    return {"▔": [(0, 0, 8, 1)], "▕": [(7, 0, 8, 8)]}.get(character, [])


def _pixel_boxes(character):
    """Shapes that have to meet their neighbours, which a font's do not. Ends are exclusive."""
    if "\u2800" <= character <= "\u28ff":
        dots = (dot for bit, dot in enumerate(BRAILLE_DOTS) if ord(character) >> bit & 1)
        corners = ((1 + x * CELL_WIDTH // 2, 1 + y * CELL_HEIGHT // 4) for x, y in dots)
        return [(left, top, left + 2, top + 2) for left, top in corners]
    if character in LINE_ARMS:
        x, y = CELL_WIDTH // 2, CELL_HEIGHT // 2
        arms = {"l": (0, y, x + 1, y + 1), "r": (x, y, CELL_WIDTH, y + 1),
                "u": (x, 0, x + 1, y + 1), "d": (x, y, x + 1, CELL_HEIGHT)}
        return [arms[arm] for arm in LINE_ARMS[character]]
    scales = (CELL_WIDTH, CELL_HEIGHT) * 2
    return [tuple(eighths * scale // 8 for eighths, scale in zip(part, scales))
            for part in _block_parts(character)] or None


@functools.lru_cache(maxsize=None)
def _tile(cell, theme):
    ink = theme.rgb(cell.foreground, theme.foreground)
    paper = theme.rgb(cell.background, theme.background)
    if cell.reverse:
        ink, paper = paper, ink
    if cell.dim:
        ink = _blend(ink, paper, 0.55)
    character = cell.text[0]
    width = CELL_WIDTH * (2 if unicodedata.east_asian_width(character) in "WF" else 1)
    tile = Image.new("RGB", (width, CELL_HEIGHT), _blend(ink, paper, SHADES.get(character, 0)))
    if (boxes := _pixel_boxes(character)) is not None:
        for box in boxes:
            tile.paste(ink, box)
    elif character not in SHADES:
        ImageDraw.Draw(tile).text((0, BASELINE), cell.text, ink, _font(cell.bold), anchor="ls")
    if cell.underline:
        tile.paste(ink, (0, BASELINE + 2, width, BASELINE + 3))
    return tile


def draw(lines, theme=DARK):
    size = (len(lines[0]) * CELL_WIDTH + 2 * MARGIN, len(lines) * CELL_HEIGHT + 2 * MARGIN)
    picture = Image.new("RGB", size, theme.background)
    for row, line in enumerate(lines):
        for column, cell in enumerate(line):
            if cell.text:
                corner = (MARGIN + column * CELL_WIDTH, MARGIN + row * CELL_HEIGHT)
                picture.paste(_tile(cell, theme), corner)
    return picture
