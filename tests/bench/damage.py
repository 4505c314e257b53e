#!/usr/bin/env python3
"""Measures the audit against spirv-val. Damages one decoration, capability or operand of each of
the given modules that Vulkan accepts, and asks both whether the result is still valid."""

import argparse
import collections
import json
import random
import re
import subprocess
import tempfile
from pathlib import Path

VULKAN_FOR_MINOR = ["1.0", "1.1", "1.1", "1.1", "1.1spv1.4", "1.2", "1.3"]
DECLARATIONS = ("OpCapability", "OpExtension", "OpExecutionMode")
DECORATIONS = ("OpDecorate", "OpMemberDecorate")
NOT_DAMAGED = ("OpName", "OpMemberName", "OpSource", "OpString", "OpLine", "OpModuleProcessed",
               "OpSourceExtension", "OpSourceContinued")
MEMORY_OPERANDS = ["Volatile", "Aligned 4", "Aligned 3", "Nontemporal", "NonPrivatePointer"]


def run(*argv, text=None):
    return subprocess.run(list(map(str, argv)), input=text, capture_output=True, text=True,
                          errors="replace")


def opcode_at(words):
    return 2 if words[1:2] == ["="] else 0


def opcode_of(words):
    return words[opcode_at(words)]


class Damage:
    """Each method changes one line of `lines`, or fails with IndexError where it cannot."""

    def __init__(self, chance, modules):
        self.chance = chance
        self.lines = []
        # What some module has in each place, so that the damage is of the sort that passes do.
        self.words_seen = collections.defaultdict(set)
        self.lines_seen = set()
        for lines in modules:
            for words in lines:
                if opcode_of(words) in DECLARATIONS + DECORATIONS:
                    self.lines_seen.add(tuple("%" if w[0] == "%" else w for w in words))
                for at, word in enumerate(words):
                    if word[0].isalpha():
                        self.words_seen[opcode_of(words), at].add(word)

    def line_of(self, opcodes):
        return self.chance.choice([w for w in self.lines if opcode_of(w) in opcodes])

    def operand(self, wanted):
        """Each opcode is as likely as any other, however often the module has it."""
        places = collections.defaultdict(list)
        for words in self.lines:
            if opcode_of(words) not in NOT_DAMAGED + DECLARATIONS + DECORATIONS:
                for at in range(opcode_at(words) + 1, len(words)):
                    if wanted(words[at]):
                        places[opcode_of(words)].append((words, at))
        return self.chance.choice(places[self.chance.choice(sorted(places))])

    def id_like(self, name):
        own = next(words for words in self.lines if words[0] == name)
        return self.chance.choice([words[0] for words in self.lines if words[0] != name and
                                   opcode_at(words) and opcode_of(words) == opcode_of(own)])

    def other_number(self, word):
        return str(self.chance.choice([0, 1, 2, 3, int(word) + 1, int(word) + 4, int(word) // 2]))

    def other_word(self, words, at):
        return self.chance.choice(sorted(self.words_seen[opcode_of(words), at] - {words[at]}))

    def drop_decoration(self):
        self.lines.remove(self.line_of(DECORATIONS))

    def repeat_decoration(self):
        words = self.line_of(DECORATIONS)
        self.lines.insert(self.lines.index(words), words)

    def change_decoration(self):
        words = self.line_of(DECORATIONS)
        last = len(words) - 1
        words[last] = self.other_number(words[last]) if words[last].isdigit() else \
            self.other_word(words, last)

    def move_decoration(self):
        words = self.line_of(DECORATIONS)
        words[1] = self.id_like(words[1])

    def add_decoration(self):
        beside = self.line_of(DECORATIONS)
        kept = 3 if beside[0] == "OpMemberDecorate" else 2
        by_name = collections.defaultdict(list)
        for words in sorted(self.lines_seen):
            if words[0] == beside[0]:
                by_name[words[kept]].append(words[kept:])
        added = self.chance.choice(by_name[self.chance.choice(sorted(by_name))])
        self.lines.insert(self.lines.index(beside), beside[:kept] + list(added))

    def drop_declaration(self):
        self.lines.remove(self.line_of(DECLARATIONS))

    def change_declaration(self):
        words = self.line_of(DECLARATIONS)
        other = self.chance.choice(sorted(w for w in self.lines_seen if w[0] == words[0]))
        words[:] = [words[1] if word == "%" else word for word in other]

    def change_id(self):
        words, at = self.operand(lambda word: word[0] == "%")
        words[at] = self.id_like(words[at])

    def change_number(self):
        words, at = self.operand(str.isdigit)
        words[at] = self.other_number(words[at])

    def change_enumerant(self):
        words, at = self.operand(lambda word: word[0].isalpha())
        words[at] = self.other_word(words, at)

    def change_memory_operand(self):
        words = self.line_of(("OpLoad", "OpStore"))
        words[5 if opcode_at(words) else 3:] = self.chance.choice(MEMORY_OPERANDS).split()

    KINDS = [drop_decoration, repeat_decoration, change_decoration, move_decoration,
             add_decoration, drop_declaration, change_declaration, change_id, change_number,
             change_enumerant, change_memory_operand]

    def apply(self, lines):
        """The kind's name and the damaged lines."""
        while True:
            self.lines = [list(words) for words in lines]
            kind = self.chance.choice(self.KINDS)
            try:
                kind(self)
            except IndexError:
                continue
            if self.lines != lines:
                return kind.__name__, self.lines


def strictest_validator(binary):
    """spirv-val's command for the least that a device must offer the module, or None."""
    target = ["spirv-val", "--target-env", "vulkan" + VULKAN_FOR_MINOR[binary.read_bytes()[5]]]
    for layout in ["--relax-block-layout"], ["--scalar-block-layout"]:
        if run(*target, *layout, binary).returncode == 0:
            return target + layout
    return None


def make_cases(assay, files, folder, args):
    """Writes folder/N/{input.spv,damaged/K.spv}. Returns spirv-val's complaint about each."""
    chance = random.Random(args.seed)
    chance.shuffle(files)
    modules = []
    for file in files:
        binary = folder / str(len(modules)) / "input.spv"
        (binary.parent / "damaged").mkdir(parents=True, exist_ok=True)
        validator = run(assay, "as", file, "-o", binary).returncode == 0 and \
            strictest_validator(binary)
        if not validator:
            continue
        text = run(assay, "dis", "--raw-id", binary).stdout
        lines = [re.findall(r'"(?:[^"\\]|\\.)*"|\S+', line, re.S) for line in
                 re.findall(r'(?:"(?:[^"\\]|\\.)*"|[^\n])+', text, re.S) if line[0] != ";"]
        modules.append((binary, validator, re.search("; Version.*", text)[0], lines))
        if len(modules) == args.modules:
            break
    damage = Damage(chance, [lines for *_, lines in modules])
    cases = {}
    for binary, validator, version, lines in modules:
        for number in range(args.faults):
            kind, damaged = damage.apply(lines)
            path = binary.parent / "damaged" / f"{number}-{kind}.spv"
            text = "\n".join([version, *map(" ".join, damaged)])
            if run(assay, "as", "-", "-o", path, text=text).returncode == 0:
                done = run(*validator, path)
                cases[str(path)] = done.returncode and (done.stderr or "crashed")
    return cases


def print_counts(title, paths_by_cause):
    print(title)
    for cause, paths in sorted(paths_by_cause.items(), key=lambda item: -len(item[1])):
        print(f"  {len(paths):4} {cause}  ({paths[0]})")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path, help="modules, or folders of them")
    parser.add_argument("--build", type=Path, default=Path(__file__).parents[2] / "build")
    parser.add_argument("--modules", type=int, default=200)
    parser.add_argument("--faults", type=int, default=10, help="for each module")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="a folder to keep the cases in, or reuse")
    args = parser.parse_args()
    assay = args.build.resolve() / "bin/assay"
    scratch = tempfile.TemporaryDirectory()
    folder = args.keep or Path(scratch.name)
    index = folder / "cases.json"
    if not index.exists():
        files = [file for path in args.paths for file in sorted(path.rglob("*")) or [path]
                 if file.suffix in (".spv", ".spvasm")]
        index.write_text(json.dumps(make_cases(assay, files, folder, args)))
    cases = json.loads(index.read_text())

    missed, stricter = collections.defaultdict(list), collections.defaultdict(list)
    for damaged in sorted({Path(path).parent for path in cases}):
        done = run(assay, "verify", "--json", "-j1", "--against", damaged.parent / "input.spv",
                   damaged)
        for result in json.loads(done.stdout)["results"]:
            complaint = cases[result["file"]]
            if complaint and not result["status"]:
                cause = re.sub(r"^error: (line \d+: )?|'\d+\[.*?\]'|%?\b\d+\b", "", complaint)
                missed[cause.splitlines()[0][:150]].append(result["file"])
            elif result["status"] and not complaint:
                stricter[result.get("invariant", "format")].append(result["file"])
    refused = sum(map(bool, cases.values()))
    flagged = refused - sum(map(len, missed.values()))
    print_counts("Refused by spirv-val alone:", missed)
    print_counts("Refused by the audit alone, by rule:", stricter)
    print(f"spirv-val refuses {refused}; the audit flags {flagged} ({flagged / refused:.1%})")
    print(f"spirv-val accepts {len(cases) - refused}; "
          f"the audit flags {sum(map(len, stricter.values()))}")


if __name__ == "__main__":
    main()
