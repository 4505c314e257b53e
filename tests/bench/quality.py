"""The rows of ci/bench that measure the output's size, and what the oracle sees."""

import json
import random
import re
import signal
import statistics
from collections import Counter

import shapes
from measure import ASSAY, BIN, PEER, Data, measure, output

MOST_SECONDS = 10
VERDICTS = {0: "no difference", 1: "finding", 2: "refused", 3: "inconclusive",
            -signal.SIGKILL: f"over {MOST_SECONDS} s"}
FAULTS_PER_MODULE = {"samples": 2, "kernels": 6, "arms": 60}
# Each may be mistaken for the next of its row: the same operands, and another result.
CONFUSABLE = [row.split() for row in """
    OpIAdd OpISub OpIMul
    OpFAdd OpFSub OpFMul OpFDiv
    OpUDiv OpUMod
    OpSDiv OpSRem
    OpShiftLeftLogical OpShiftRightLogical
    OpBitwiseAnd OpBitwiseOr OpBitwiseXor
    OpLogicalAnd OpLogicalOr
    OpIEqual OpINotEqual
    OpULessThan OpUGreaterThanEqual
    OpUGreaterThan OpULessThanEqual
    OpSLessThan OpSGreaterThanEqual
    OpSGreaterThan OpSLessThanEqual
    OpFOrdEqual OpFOrdNotEqual
    OpFOrdLessThan OpFOrdGreaterThanEqual
    OpFOrdGreaterThan OpFOrdLessThanEqual
    OpDPdx OpDPdy""".strip().splitlines()]
MISTAKEN_FOR = {name: row[(i + 1) % len(row)] for row in CONFUSABLE for i, name in enumerate(row)}


def listing(module):
    """Each line as its words."""
    return [line.split(" ") for line in output(ASSAY, "dis", "--raw-id", "--no-indent",
                                               module).split("\n")]


def opcode(words):
    return words[2] if words[1:2] == ["="] else words[0]


def body_size(module):
    names = [opcode(words) for words in listing(module)]
    body = names[names.index("OpFunction"):] if "OpFunction" in names else []
    return max(sum(name not in ("", "OpLine", "OpNoLine") for name in body), 1)


def made_wrong(words):
    """The instruction with one fault, or as it is if none fits."""
    name = opcode(words)
    if name in MISTAKEN_FOR:
        return [*words[:2], MISTAKEN_FOR[name], *words[3:]]
    first = {"OpBranchConditional": 2, "OpVectorShuffle": 6}.get(name)
    if not first:
        return words
    return [*words[:first], words[first + 1], words[first], *words[first + 2:]]


def without_output_stores(lines):
    seen_outside = re.compile("Output|Uniform|(Physical)?StorageBuffer")
    types = {words[0] for words in lines
             if opcode(words) == "OpTypePointer" and seen_outside.fullmatch(words[3])}
    pointers = {words[0] for words in lines if words[1:2] == ["="] and set(words[3:4]) & types}
    return [words for words in lines if words[0] != "OpImageWrite" and not (
        words[0] in ("OpStore", "OpCooperativeMatrixStoreKHR") and words[1] in pointers)]


def judge(before, after):
    return measure(ASSAY, "equiv", before, after, seconds=MOST_SECONDS).status


def tally(title, statuses):
    counts = Counter(VERDICTS.get(status, "crashed") for status in statuses)
    shares = (f"{name} {count / counts.total():.1%}" for name, count in counts.most_common())
    return f"{title}: {counts.total()}", ", ".join(shares), "", ""


class Quality(Data):
    def by_peer(self, files, flag="-O"):
        """Each file that the peer can optimize, with its valid output."""
        theirs = self.scratch / "theirs.spv"
        for file in files:
            if not (measure(PEER, flag, file, "-o", theirs).status
                    or measure("spirv-val", "--scalar-block-layout", theirs).status):
                yield file, theirs

    def judge_text(self, before, lines):
        after = self.scratch / "after.spvasm"
        after.write_text("\n".join(map(" ".join, lines)))
        return judge(before, after)

    def sizes(self):
        for name, files in self.sets():
            for flag in "-O", "-Os":
                ratios = []
                for file, theirs in self.by_peer(files, flag):
                    self.out.unlink(missing_ok=True)
                    measure(BIN / "assay-opt", flag, file, "-o", self.out)
                    if measure("spirv-val", "--scalar-block-layout", self.out).status:
                        raise SystemExit(f"{file}: no valid output with {flag}")
                    ratios.append((body_size(self.out) / body_size(theirs),
                                   self.out.stat().st_size / theirs.stat().st_size))
                for unit, each in zip(("Instructions in functions", "Bytes"), zip(*ratios)):
                    yield (f"{unit} after `{flag}`, {len(each)} {name}", "", "",
                           f"{statistics.geometric_mean(each):.3f}")

    def verdicts(self):
        for name, files in self.sets():
            results = json.loads(output(ASSAY, "check", "-O", "--json", *files))["results"]
            yield tally(f"`check -O`, {name}", (each["status"] for each in results))
            proved = sum(each.get("proved", False) for each in results)
            yield f"Proved without a solver, {name}", f"{proved / len(results):.1%}", "", ""

    def alarms(self):
        for name, files in self.sets():
            yield tally(f"`equiv` on the peer's output, {name}",
                        (judge(*pair) for pair in self.by_peer(files)))

    def with_faults(self, files, count):
        """The faults go into optimized modules, where they seldom land in dead code."""
        for file, before in self.by_peer(files):
            lines = listing(before)
            places = [i for i, words in enumerate(lines) if made_wrong(words) != words]
            for i in random.Random(file.name).sample(places, min(count, len(places))):
                yield self.judge_text(before, [*lines[:i], made_wrong(lines[i]), *lines[i + 1:]])

    def mutants(self):
        for name, files in self.sets():
            yield tally(f"One-word faults, {name}",
                        self.with_faults(files, FAULTS_PER_MODULE[name]))

    def arms(self):
        for shape, n in shapes.ARMS.items():
            file = self.scratch / f"{shape.__name__}.spv"
            shapes.write(shape, n, file)
            yield tally(f"One-word faults, `{shape.__name__}` of {n} arms",
                        self.with_faults([file], FAULTS_PER_MODULE["arms"]))

    def stores(self):
        def statuses(files):
            for file in files:
                lines = listing(file)
                if (rest := without_output_stores(lines)) != lines:
                    yield self.judge_text(file, rest)

        for name, files in self.sets():
            yield tally(f"Every store to an output deleted, {name}", statuses(files))
