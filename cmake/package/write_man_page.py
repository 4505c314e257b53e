#!/usr/bin/env python3
"""Write the man page from the program's own help."""

import argparse
import re
import subprocess
from pathlib import Path

COMMAND = re.compile(r"^  ([a-z]+) ", re.MULTILINE)


def output_of(*command: str) -> str:
    return subprocess.run(command, check=True, capture_output=True, encoding="utf-8").stdout


def section(title: str, text: str) -> str:
    escaped = text.replace("\\", "\\e").replace("-", "\\-")
    lines = "".join(f"\\&{line}\n" for line in escaped.splitlines())
    return f'.SH "{title}"\n.nf\n{lines}.fi\n'


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("assay")
    parser.add_argument("output", type=Path)
    args = parser.parse_args()
    overview = output_of(args.assay, "--help")
    commands = COMMAND.findall(overview.partition("Commands:")[2])
    args.output.write_text("".join([
        ".TH ASSAY 1\n.SH NAME\nassay, assay\\-opt \\- SPIR\\-V optimizer that checks its work\n",
        section("DESCRIPTION", overview + "assay-opt is assay opt without the oracle.\n"),
        *(section(f"assay {name}", output_of(args.assay, name, "--help")) for name in commands),
    ]), encoding="utf-8")


if __name__ == "__main__":
    main()
