"""The rows of ci/bench that measure time and memory."""

import json
import re
import statistics
import subprocess
import sys
from pathlib import Path

import shapes
from measure import ASSAY, BIN, PEER, ROOT, Data, instruction_count, measure, output

RECORDED_COUNTS = Path(__file__).with_name("instruction_counts.json")
ALLOWED_GROWTH = 1.05


class Speed(Data):
    regressed = False

    def peer_seconds(self, files):
        return sum(measure(PEER, "-O", file, "-o", self.out).cpu for file in files)

    def in_process(self, files):
        """Instructions, our seconds, and the peer's seconds less its start-up."""
        count, ours = output(BIN / "throughput", "10", *files).split()
        start_up = statistics.median(measure(PEER, "--version").cpu for _ in range(50))
        return int(count), float(ours), self.peer_seconds(files) - start_up * len(files)

    def throughput(self):
        for name, files in self.sets():
            count, ours, theirs = self.in_process(files)
            yield (f"`-O` in process, {name}", f"{count / ours:,.0f} instructions/s",
                   f"{count / theirs:,.0f}", f"{theirs / ours:.1f}x")
        _, ours, theirs = self.in_process(list(self.modules.rglob("*array_from_ubo_with_O0.spv")))
        yield ("`-O` in process, a large array copied from a uniform buffer",
               f"{ours * 1000:.1f} ms", f"{theirs:.1f} s", f"{theirs / ours:.0f}x")

    def process(self):
        programs = {"`assay opt -O`": [ASSAY, "opt"], "`assay-opt -O`": [BIN / "assay-opt"],
                    "A static program that only copies the file": [self.scratch / "copy"]}
        subprocess.check_call(["cc", "-O2", "-static", Path(__file__).with_name("copy.c"), "-o",
                               self.scratch / "copy"])
        for title, files in self.sets():
            ratios = {name: [] for name in programs}
            for file in files:
                theirs = measure(PEER, "-O", file, "-o", self.out)
                for name, program in programs.items() if theirs.status == 0 else ():
                    self.out.unlink()
                    ours = measure(*program, "-O", file, "-o", self.out)
                    ratios[name].append(theirs.cpu / ours.cpu)
            for name, each in ratios.items():
                yield (f"{name} as a process, {title}", "", "",
                       f"{statistics.geometric_mean(each):.1f}x")

    def executed(self):
        def count(module):
            report = json.loads(output(ASSAY, "run", "--json", "--fuel", "1000000", module) or "{}")
            return report.get("instructions") if report.get("status") == 0 else None

        ratios, theirs = [], self.scratch / "theirs.spv"
        for file in self.samples():
            if (measure(ASSAY, "opt", "-O", file, "-o", self.out).status == 0
                    and measure(PEER, "-O", file, "-o", theirs).status == 0):
                counts = count(self.out), count(theirs)
                if all(counts):
                    ratios.append(counts[0] / counts[1])
        yield (f"Instructions that the output executes, {len(ratios)} samples",
               f"{statistics.geometric_mean(ratios):.3f}", "1", "")

    def growth(self, title, pairs):
        text = self.scratch / "in.spvasm"

        def commands(module):
            yield "opt -O", [module, "-o", self.out]
            yield "verify", [module]
            yield "dis", [module, "-o", text]
            yield "as", [text, "-o", self.out]
            yield "check -O", [module]

        worst = {}
        for name, *modules in pairs:
            small, large = ({command: measure(ASSAY, *command.split(), *arguments,
                                              tries=1 if "check" in command else 3)
                             for command, arguments in commands(module)} for module in modules)
            for command, used in large.items():
                worst.setdefault(command, []).append((used.cpu / small[command].cpu, name, used))
        for command, rows in worst.items():
            growth, name, _ = max(rows)
            yield (f"`{command}`, {title}: ten times the size",
                   f"at most {growth:.1f} times as long ({name}), "
                   f"{max(used.cpu for *_, used in rows):.2f} s, "
                   f"{max(used.mib for *_, used in rows):.0f} MiB", "", "")

    def scale(self):
        generator = [sys.executable, self.folder / "tools/scale.py"]

        def pairs():
            for name, n in map(str.split, output(*generator, "--list").splitlines()):
                for size in n, n + "0":
                    subprocess.check_call([*generator, name, size, "-o", self.scratch / size])
                yield name, self.scratch / n, self.scratch / (n + "0")

        return self.growth("twelve shapes", pairs())

    def shapes(self):
        def pairs():
            for shape, n in shapes.SHAPES.items():
                for size in n, 10 * n:
                    shapes.write(shape, size, self.scratch / str(size))
                yield shape.__name__, self.scratch / str(n), self.scratch / str(10 * n)

        return self.growth("our own shapes", pairs())

    def check(self):
        for name, files in self.sets():
            ours, theirs = measure(ASSAY, "check", "-O", "-j1", *files), self.peer_seconds(files)
            yield (f"`check -O` on {len(files)} {name}, against only optimizing",
                   f"{ours.cpu:.2f} s", f"{theirs:.2f} s", f"{ours.cpu / theirs:.1f} times as long")

    def threads(self):
        one, two = (measure(ASSAY, "check", "-O", "-j", jobs, *self.samples()) for jobs in "12")
        yield "`check -j 2` against `-j 1`", "", "", f"{one.wall / two.wall:.2f}x"

    def share_of_large(self):
        """Of a sample of generated modules, those that are distinct and large enough to count."""
        folder, count = self.scratch / "generated", 2000
        output(ASSAY, "gen", "--count", str(count), "-o", folder)
        modules = {file.read_bytes() for file in folder.iterdir()}
        return sum(instruction_count(module) >= 200 for module in modules) / count

    def fuzz(self):
        rates = []
        for jobs in "12":
            report = json.loads(output(ASSAY, "fuzz", "-O", "-j", jobs, "--time", "10", "--json",
                                       "--out", self.scratch / f"campaign{jobs}"))
            rates.append(report["valid"] / report["seconds"])
        size = report["instructions"] / report["valid"]
        yield (f"`fuzz -O`, distinct modules of 200 or more instructions, {size:.0f} on average",
               f"{rates[0] * self.share_of_large():.0f} a second per core", "", "")
        yield "`fuzz -j 2` against `-j 1`", "", "", f"{rates[1] / rates[0]:.2f}x"

    def interpreter(self):
        folder, native = self.folder / "data/bench", self.scratch / "loop"
        subprocess.check_call(["cc", "-O2", "-ffp-contract=off", folder / "loop.c", "-o", native])
        in_c = measure(native, "100000000", tries=3).cpu / 100
        one, many = (measure(ASSAY, "run", folder / name, tries=3).cpu
                     for name in ("loop.amber", "loop-64.amber"))
        yield ("`run`, a loop on one invocation, against C", f"{one * 1000:.0f} ms",
               f"{in_c * 1000:.2f} ms", f"{one / in_c:.0f} times as long")
        yield ("The same on 64 invocations, per lane, against one", f"{many * 1000:.0f} ms", "",
               f"{6.4 * one / many:.1f}x")

    def counts(self):
        """Processor instructions, which unlike times are the same on a busy machine."""
        recorded = json.loads(RECORDED_COUNTS.read_text())
        binaries = []
        for source in sorted((ROOT / "corpus/shaders").glob("*.spvasm")):
            binaries.append(self.scratch / (source.stem + ".spv"))
            subprocess.check_call([ASSAY, "as", source, "-o", binaries[-1]])
        profile = self.scratch / "profile"
        for name, argv in (("opt", [BIN / "throughput", "1"]), ("check", [ASSAY, "check", "-j1"])):
            output("valgrind", "--tool=callgrind", f"--callgrind-out-file={profile}", *argv,
                   *binaries)
            count = int(re.search(r"^summary: (\d+)", profile.read_text(), re.MULTILINE)[1])
            self.regressed |= count > recorded[name] * ALLOWED_GROWTH
            yield (f"Processor instructions of `{name}` on corpus/shaders", f"{count:,}", "",
                   f"{count / recorded[name]:.2f} of those recorded")
