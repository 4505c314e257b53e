"""`assay reduce`."""

import json
import shlex
import sys

from support import BUILD, LOAD, SHADERS, SUBTRACT, CommandTest

PLANTED = ("--load", BUILD / "lib/planted-faults.so")
BYTECODE = SHADERS / "bytecode.comp.spvasm"


class Reduce(CommandTest):
    def reduce(self, *argv):
        report = json.loads(self.assay("reduce", "--json", *argv, "-o", "out.spvasm").out)
        self.assertNotIn(b"OpUndef", self.read("out.spvasm"))
        return report

    def test_module_passes_and_input_shrink(self):
        flags = (*PLANTED, "--ssa-rewrite", "--max-as-min", "-O")
        report = self.reduce(*flags, BYTECODE, "--out", ".")
        self.assertLessEqual(report["instructions_after"], 10)
        self.assertEqual(report["flags"], ["--max-as-min"])
        self.assertIn("'max-as-min'", self.assay("check", *flags, "out.spvasm", status=1).out)
        self.assay("run", f"{report['folder']}/before.amber")
        self.assay("run", f"{report['folder']}/after.amber", status=1)

        first = self.read("out.spvasm")
        self.reduce(*flags, BYTECODE)
        self.assertEqual(self.read("out.spvasm"), first)

    def test_a_crash_reduces_to_a_defined_module(self):
        report = self.reduce(*LOAD, "--crash", SHADERS / "prefix_sum.comp.spvasm")
        self.assertEqual(report["finding"]["kind"], "crash")
        self.assertLessEqual(report["instructions_after"], 3)
        self.assay("run", "out.spvasm")

    def test_with_another_optimizer(self):
        command = self.optimizer("words = array.array('I', (w - 2 if w == 5 << 16 | 130 else w "
                                 "for w in words))")
        report = self.reduce("--with", f"{command} {{in}} {{out}}", "in.spvasm")
        self.assertLess(report["instructions_after"], report["instructions_before"])
        self.assertIn(b"OpISub", self.read("out.spvasm"))

    def test_with_an_interestingness_command(self):
        script = "import sys; sys.exit(b'\\x8b\\0\\5\\0' not in open(sys.argv[1], 'rb').read())"
        command = shlex.join([sys.executable, "-S", "-c", script])
        self.assertLessEqual(self.reduce("--test", command, BYTECODE)["instructions_after"], 3)
        self.assertIn(b"OpSMod", self.read("out.spvasm"))

    def test_constants_are_folded_and_a_null_stays_only_if_needed(self):
        self.write("null.spvasm", SUBTRACT
                   .replace("%int_0 =", "%null = OpConstantNull %int\n%int_0 =")
                   .replace("%x %int_2", "%int_2 %int_2").replace("%sum %square", "%sum %null"))
        # Wants a subtraction from 4 or from a doubled value, and if asked, a null.
        self.write("wants.py", "import array, sys\n"
                   "w = array.array('I', open(sys.argv[-1], 'rb').read())\n"
                   "at = w.index(5 << 16 | 130)\n"
                   "first = next(w[i:i + 5] for i in range(len(w)) if w[i + 2] == w[at + 3]\n"
                   "             and w[i] in (4 << 16 | 43, 5 << 16 | 128))\n"
                   "is_four = first[3] == 4 if first[0] >> 16 == 4 else first[3] == first[4]\n"
                   "sys.exit(not is_four or (len(sys.argv) > 2 and 3 << 16 | 46 not in w))\n")
        for wish in [], ["null"]:
            self.reduce("--test", shlex.join([sys.executable, "-S", "wants.py", *wish]),
                        "null.spvasm")
            self.assertNotIn(b"OpIAdd", self.read("out.spvasm"))
            self.assertEqual(b"OpConstantNull" in self.read("out.spvasm"), bool(wish))

    def test_declarations_go_though_dead_code_must_stay(self):
        self.write("dead.spvasm", SUBTRACT.replace("%difference %int_1", "%x %int_1")
                   .replace("OpMemoryModel", "OpCapability Int64\nOpMemoryModel"))
        self.reduce(*LOAD, "--crash", "dead.spvasm")
        self.assertNotRegex(self.read("out.spvasm"), b"Int64|OpString")

    def test_nothing_to_reduce(self):
        for flags in [], ["--test", "false"]:
            done = self.assay("reduce", *flags, "in.spvasm", "-o", "out.spv", status=2)
            self.assertIn("nothing to reduce", done.err)
            self.assertFalse((self.folder / "out.spv").exists())
