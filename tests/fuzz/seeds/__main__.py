"""python3 -m fuzz.seeds TARGET FOLDER writes FOLDER/seeds/ and FOLDER/words, a dictionary."""

import shutil
import subprocess
import sys
from pathlib import Path

from fuzz.seeds import kernel_files, netlink, texts
from support.paths import TOP


def marked_programs(folder):
    # An object file is mostly notes, so more mutations reach them.
    for options in (["-c"], ["-s", "-pthread"]):
        subprocess.run(["gcc", "-D_GNU_SOURCE", "-Os", *options, "-o", folder / "marked",
                        TOP / "tests/programs/marked.c"], check=True)
        yield (folder / "marked").read_bytes()


def recordings(_):
    return (path.read_bytes() for path in sorted(TOP.glob("tests/cli/fixtures/*.rec")))


MAKERS = {"kernel_files": kernel_files.seeds, "markers": marked_programs,
          "netlink": netlink.seeds, "recording": recordings}
WORDS = {"kernel_files": kernel_files.WORDS, **texts.WORDS}


def main(target, folder):
    shutil.rmtree(folder / "seeds", ignore_errors=True)
    (folder / "seeds").mkdir(parents=True)
    seeds = MAKERS[target](folder) if target in MAKERS else map(str.encode, texts.SEEDS[target])
    for number, seed in enumerate(seeds):
        (folder / f"seeds/{number}").write_bytes(seed)
    escaped = ("".join(f"\\x{byte:02x}" for byte in word.encode())
               for word in WORDS.get(target, ["\0"]))
    (folder / "words").write_text("".join(f'"{word}"\n' for word in escaped))


main(sys.argv[1], Path(sys.argv[2]))
