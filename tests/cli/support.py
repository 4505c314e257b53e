"""What the command-line tests share. ctest sets ASSAY_BUILD to the build folder."""

import os
import shlex
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("ASSAY_BUILD", SOURCE / "build")).resolve()
ASSAY = BUILD / "bin/assay"
ASSAY_OPT = BUILD / "bin/assay-opt"
LOAD = ("--load", BUILD / "lib/wrong-passes.so")
SHADERS = SOURCE / "corpus/shaders"
SUBTRACT = (SOURCE / "tests/cli/data/subtract.spvasm").read_text()


class CommandTest(unittest.TestCase):
    """Runs each test in a folder of its own, which holds in.spvasm."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="assay test ")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.write("in.spvasm", SUBTRACT)

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def read(self, name):
        return (self.folder / name).read_bytes()

    def run_program(self, *argv, status=0, **options):
        options.setdefault("input", b"")
        done = subprocess.run(list(map(str, argv)), cwd=self.folder, capture_output=True,
                              timeout=300, **options)
        done.out = done.stdout.decode(errors="replace")
        done.err = done.stderr.decode(errors="replace")
        self.assertEqual(done.returncode, status, f"{argv}\n{done.out}{done.err}")
        return done

    def assay(self, *argv, **options):
        return self.run_program(ASSAY, *argv, **options)

    def binary(self):
        return self.assay("as", "in.spvasm", "-o", "-").stdout

    def optimizer(self, body):
        """A command for --with whose Python body sees `words`, `flags` and `out`."""
        self.write("tool.py", "import array, os, sys, time\n"
                   "*flags, source, out = sys.argv[1:]\n"
                   "words = array.array('I', open(source, 'rb').read())\n"
                   f"{body}\n"
                   "open(out, 'wb').write(words.tobytes())\n")
        return shlex.join([sys.executable, "-S", str(self.folder / "tool.py")])
