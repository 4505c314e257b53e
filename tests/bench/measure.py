"""Running Assay and its peer, and the sets of modules that they are measured on."""

import os
import resource
import subprocess
import time
from collections import namedtuple
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BIN = ROOT / "build/bin"
ASSAY = BIN / "assay"
PEER = "spirv-opt"

Usage = namedtuple("Usage", "cpu wall mib status")


def measure(*argv, tries=1, seconds=None):
    """The try that took the least CPU time."""
    def once():
        start = time.monotonic()
        child = subprocess.Popen(argv, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        if seconds:
            resource.prlimit(child.pid, resource.RLIMIT_CPU, (seconds, seconds))
        _, status, used = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        return Usage(used.ru_utime + used.ru_stime, time.monotonic() - start,
                     used.ru_maxrss / 1024, child.returncode)
    return min(once() for _ in range(tries))


def output(*argv):
    return subprocess.run(argv, capture_output=True, text=True, errors="replace").stdout


def instruction_count(module):
    words, at, count = memoryview(module).cast("I"), 5, 0
    while at < len(words):
        at, count = at + (words[at] >> 16), count + 1
    return count


class Data:
    """The benchmark set, or every Nth module of it."""

    def __init__(self, folder, every, scratch):
        self.folder, self.every, self.scratch = folder, every, scratch
        self.modules, self.out = folder / "data/modules", scratch / "out.spv"

    def samples(self):
        return sorted((self.modules / "vulkan-samples").rglob("*.spv"))[::self.every]

    def kernel_sources(self, group="kernels"):
        return sorted(file for file in (self.folder / "data" / group).iterdir()
                      if file.suffix in (".comp", ".frag", ".vert", ".spvasm"))[::self.every]

    def kernels(self, group="kernels"):
        sources = self.kernel_sources(group)
        binaries = [self.scratch / f"{source.name}.spv" for source in sources]
        for source, binary in zip(sources, binaries):
            compiler = ([ASSAY, "as"] if source.suffix == ".spvasm" else
                        ["glslangValidator", "--quiet", "--target-env", "vulkan1.3"])
            if not binary.exists():
                subprocess.check_call([*compiler, source, "-o", binary])
        return binaries

    def sets(self):
        return {"samples": self.samples(), "kernels": self.kernels()}.items()
