"""usage: check_order.py NM SOURCE_FOLDER BUILD_FOLDER FILE_OF_OBJECTS

Fails if a file calls or includes something of a folder that cmake/folders.txt does not allow it.
"""

import re
import subprocess
import sys
from pathlib import Path
from typing import Iterator, Optional


class Order:
    def __init__(self, text: str) -> None:
        rows = [line.replace("!", " ").split() for line in text.splitlines() if line[:1].isalpha()]
        self.folders = [row[0] for row in rows]
        self.barred = {row[0]: row[1:] for row in rows}

    def folder_of(self, file: Path) -> Optional[str]:
        """The innermost listed folder that holds the file."""
        return next((up.as_posix() for up in file.parents if up.as_posix() in self.folders), None)

    def allows(self, user: Path, used: Path) -> bool:
        low, high = self.folder_of(user), self.folder_of(used)
        if not low or not high:
            return True
        return (self.folders.index(high) <= self.folders.index(low)
                and used.parts[0] not in self.barred[low])


def sources_of(objects: list[str], root: Path, build: Path) -> dict[str, Path]:
    """From FOLDER/CMakeFiles/TARGET.dir/FILE.o to FOLDER/FILE. Generated files are left out."""
    found = {}
    for name in objects:
        folder, _, _, *rest = Path(name).relative_to(build).with_suffix("").parts
        if root.joinpath(folder, *rest).exists():
            found[name] = Path(folder, *rest)
    return found


def calls(nm: str, sources: dict[str, Path]) -> Iterator[tuple[Path, Path, str]]:
    listing = subprocess.check_output([nm, "-gPA", *sources], text=True)
    rows = [(sources[file], symbol, kind)
            for file, symbol, kind in re.findall(r"^(.*): (\S+) (\w)", listing, re.MULTILINE)]
    homes = {symbol: source for source, symbol, kind in rows if kind in "TDRB"}
    for source, symbol, kind in rows:
        if kind == "U" and symbol in homes:
            yield source, homes[symbol], symbol


def includes(root: Path, tops: set[str]) -> Iterator[tuple[Path, Path, str]]:
    for top in sorted(tops):
        for file in sorted((root / top).rglob("*.[ch]")):
            for name in re.findall(r'^#include "(.*)"', file.read_text("utf-8"), re.MULTILINE):
                header = next((at / name for at in (file.parent, root / top)
                               if (at / name).exists()), None)
                if header:
                    yield file.relative_to(root), header.resolve().relative_to(root), name


def main(nm: str, source: str, build: str, objects: str) -> int:
    root = Path(source).resolve()
    order = Order((root / "cmake/folders.txt").read_text())
    sources = sources_of(Path(objects).read_text().splitlines(), root, Path(build))
    faults = [f"{file} is in no listed folder" for file in sources.values()
              if not order.folder_of(file)]
    uses = [*calls(nm, sources), *includes(root, {file.parts[0] for file in sources.values()})]
    faults += [f"{user} may not use {name} of {used}" for user, used, name in uses
               if not order.allows(user, used)]
    for fault in faults:
        print(f"cmake/folders.txt: {fault}", file=sys.stderr)
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
