"""Each folder of optimizer/ uses only those before it."""

import os
import subprocess
import unittest
from pathlib import Path

ORDER = ["ir", "analysis", "fold", "rules", "verify", "debug", "passes", "runner", "flags",
         "library"]
OBJECTS = Path(os.environ["ASSAY_BUILD"]) / "optimizer/CMakeFiles/assay-optimizer.dir"
SOURCES = Path(__file__).resolve().parents[2] / "optimizer"


def symbols(source, option):
    built = OBJECTS / f"{source.relative_to(SOURCES)}.o"
    listing = subprocess.check_output(["nm", "-gP", option, built], text=True)
    return [line.split()[0] for line in listing.splitlines() if line.startswith("assay_")]


def layer(source):
    return ORDER.index(source.relative_to(SOURCES).parts[0])


class Layers(unittest.TestCase):
    def test_no_file_calls_into_a_later_folder(self):
        sources = sorted(SOURCES.rglob("*.c"))
        homes = {name: source for source in sources for name in symbols(source, "--defined-only")}
        self.assertIn("assay_kill", homes)
        upward = [f"{source.name} uses {name}"
                  for source in sources for name in symbols(source, "-u")
                  if layer(homes.get(name, source)) > layer(source)]
        self.assertEqual(upward, [])
