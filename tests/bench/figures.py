#!/usr/bin/env python3
"""Measures Assay beside spirv-opt, and prints a table. ci/bench builds first, then runs this.

FOLDER holds the benchmark set: data/ and tools/. The rows `shapes`, `fuzz` and `counts` need none.
The exit status is 1 if `counts` has grown past its recorded values.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from downstream import Downstream
from measure import ROOT
from quality import Quality
from speed import Speed

ROWS = {**dict.fromkeys(["sizes", "verdicts", "alarms", "mutants", "arms", "stores"], Quality),
        **dict.fromkeys(["driver", "cross", "growth"], Downstream),
        **dict.fromkeys(["throughput", "process", "executed", "scale", "shapes", "check", "threads",
                         "fuzz", "interpreter", "counts"], Speed)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=", ".join(ROWS))
    parser.add_argument("--data", type=Path, metavar="FOLDER", default=ROOT.parent / "shared")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth module")
    args = parser.parse_args()
    rows = args.rows or ROWS
    if set(rows) - set(ROWS):
        parser.error("the rows are " + ", ".join(ROWS))
    if set(rows) - {"shapes", "counts", "fuzz"} and not (args.data / "data/modules").is_dir():
        parser.error(f"{args.data} has no data/modules; name the benchmark set with --data")
    print("| Work | Assay | Peer | Ratio |\n|---|---|---|---|")
    regressed = False
    with tempfile.TemporaryDirectory() as scratch:
        for row in rows:
            bench = ROWS[row](args.data, args.every, Path(scratch))
            for cells in getattr(bench, row)():
                print("| " + " | ".join(cells) + " |", flush=True)
            regressed |= row == "counts" and bench.regressed
    return int(regressed)


if __name__ == "__main__":
    sys.exit(main())
