"""The rows of ci/bench that measure what the next tool makes of the output."""

import os
import subprocess
import sys

from measure import ASSAY, BIN, PEER, Data, instruction_count, measure

CHIPS = "navi21", "vega10"


class Downstream(Data):
    def score(self, what, files, *options, **environment):
        """The figures in the last line that tools/downstream.py prints."""
        report = subprocess.check_output(
            [sys.executable, "-B", self.folder / "tools/downstream.py", what, *options, *files],
            env={**os.environ, "ASSAY": str(ASSAY), **environment}, text=True)
        return {name: float(value)
                for name, value in (each.split("=") for each in report.splitlines()[-1].split())}

    def sources(self):
        """The kernels stay text, whose comments hold their specialization."""
        return {"samples": self.samples(), "kernels": self.kernel_sources()}.items()

    def driver(self):
        for chip in CHIPS:
            for name, files in self.sources():
                got = self.score("driver", files, RADV_FORCE_FAMILY=chip)
                yield (f"RADV's cost on {chip}, {got['modules']:.0f} {name}",
                       f"{got['hurt']:.1%} hurt, {got['refused']:.0f} refused", "",
                       f"{got['cost']:.3f}")

    def cross(self):
        for flag in "-O", "-Os":
            for name, files in self.sources():
                got = self.score("cross", files, f"--flags={flag}")
                yield (f"SPIRV-Cross fails only after our `{flag}`, {got['modules']:.0f} {name}",
                       f"{got['broken']:.1%}", "", "")

    def growth(self):
        def ratios():
            theirs = self.scratch / "theirs.spv"
            for file in [*self.samples(), *self.kernels(), *self.kernels("downstream")]:
                if not (measure(PEER, "-O", file, "-o", theirs).status
                        or measure(BIN / "assay-opt", "-O", file, "-o", self.out).status):
                    ours, *others = (instruction_count(each.read_bytes())
                                     for each in (self.out, file, theirs))
                    yield ours / max(others), file.name

        ratio, name = max(ratios())
        yield "Most growth, over the larger of input and peer's output", name, "", f"{ratio:.2f}"
