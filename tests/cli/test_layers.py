"""Each folder of optimizer/ uses only those before it."""

import os
import subprocess
import unittest
from pathlib import Path

ORDER = ["ir", "analysis", "fold", "rules", "verify", "debug", "passes", "runner", "flags",
         "library"]
OBJECTS = Path(os.environ["ASSAY_BUILD"]) / "optimizer/CMakeFiles/assay-optimizer.dir"
SOURCES = Path(__file__).resolve().parents[2] / "optimizer"


def symbols(option):
    """Each folder's defined, or undefined, names."""
    for folder in sorted({path.relative_to(SOURCES).parts[0] for path in SOURCES.rglob("*.c")}):
        built = [OBJECTS / f"{path.relative_to(SOURCES)}.o"
                 for path in (SOURCES / folder).rglob("*.c")]
        listing = subprocess.check_output(["nm", "-gP", option, *built], text=True)
        for line in listing.splitlines():
            if line.startswith("assay_"):
                yield line.split()[0], folder


class Layers(unittest.TestCase):
    def test_no_file_calls_into_a_later_folder(self):
        homes = dict(symbols("--defined-only"))
        self.assertEqual(homes["assay_kill"], "ir")
        upward = [f"{folder}/ uses {name}" for name, folder in symbols("-u")
                  if ORDER.index(homes.get(name, folder)) > ORDER.index(folder)]
        self.assertEqual(upward, [])
