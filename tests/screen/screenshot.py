#!/usr/bin/python3
"""Runs a command in tmux, presses keys, and saves the screen as a PNG.

    tests/screen/screenshot.py -o disk.png --size 120x40 --keys '4 Down' -- build/usetop -d 0.2
"""

import argparse
import sys
import time
from pathlib import Path

KEY_PAUSE_SECONDS = 0.15


def size(text):
    columns, rows = text.split("x")
    return int(columns), int(rows)


def assignment(text):
    name, value = text.split("=", 1)
    return name, value


def parse_arguments():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("-o", "--output", default="screenshot.png", metavar="FILE")
    add("--size", type=size, default=(80, 24), metavar="COLUMNSxROWS")
    add("--keys", default="", help="tmux's key names, separated by spaces")
    add("--wait-for", metavar="TEXT", help="after the keys, wait until the screen shows this")
    add("--seconds", type=float, default=2, help="how long to let it run before the keys")
    add("--after", type=float, default=0.3, metavar="SECONDS", help="and how long after them")
    add("--light", action="store_true", help="a light background")
    add("--env", type=assignment, action="append", default=[], metavar="NAME=VALUE")
    add("--text", action="store_true", help="also print the screen")
    add("command", nargs="+")
    return parser.parse_args()


def main():
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
    from support import picture
    from support.terminal import Terminal

    arguments = parse_arguments()
    columns, rows = arguments.size
    variables = {"COLORFGBG": "0;15" if arguments.light else "15;0", **dict(arguments.env)}
    with Terminal(*arguments.command, columns=columns, rows=rows, env=variables) as terminal:
        time.sleep(arguments.seconds)
        for key in arguments.keys.split():
            terminal.press(key)
            time.sleep(KEY_PAUSE_SECONDS)
        if arguments.wait_for:
            terminal.wait_for(arguments.wait_for)
        time.sleep(arguments.after)
        theme = picture.LIGHT if arguments.light else picture.DARK
        picture.draw(terminal.cells(), theme).save(arguments.output)
        if arguments.text:
            print(terminal.text(), end="")


if __name__ == "__main__":
    main()
