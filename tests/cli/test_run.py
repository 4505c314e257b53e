"""`assay run`, and lavapipe's second opinion on the interpreter."""

import json
import os
import shutil
import unittest

from support import SHADERS, SOURCE, CommandTest

SCRIPTS = sorted((SOURCE / "tests/amber").glob("*.amber"))
INTEGERS = (SOURCE / "tests/amber/integers.amber").read_text()
needs_glslang = unittest.skipUnless(shutil.which("glslangValidator"), "no glslangValidator")


class Modules(CommandTest):
    def test_inputs_and_outputs(self):
        done = self.assay("run", "in.spvasm", "--input", "buffer(set=0,binding=0)=5,-3")
        self.assertIn("offset=4) = -3", done.out)
        self.assertRegex(done.out, r"outputs\n  buffer\(set=0,binding=0,offset=8\) = -1 ")

    def test_inputs_from_a_file_as_json(self):
        self.write("inputs", "\ufeff# two words\r\nbuffer(set=0, binding=0) = 5, -3\r\n\r\n")
        report = json.loads(self.assay("run", "--json", "in.spvasm", "--inputs", "inputs").out)
        self.assertEqual([word["bits"] for word in report["outputs"]], [2**32 - 1])

    def test_trace(self):
        done = self.assay("run", "in.spvasm", "--trace", "--input", "buffer()=5,-3")
        self.assertRegex(done.out, r"\[0\] %sum = OpIAdd .*; 7 ")

    def test_bad_options(self):
        self.write("inputs", "\nbuffer()=1,x")
        self.assertIn("inputs: line 2", self.assay("run", "in.spvasm", "--inputs", "inputs",
                                                   status=2).err)
        done = self.assay("run", "in.spvasm", "--entry", "x", status=2)
        self.assertIn("main:GLCompute", done.err)
        self.assay("run", "in.spvasm", "--groups", "1,1,1,1", status=2)

    def test_undefined_behaviour_is_inconclusive(self):
        self.write("divide.spvasm", self.read("in.spvasm").replace(b"OpISub", b"OpSDiv"))
        done = self.assay("run", "divide.spvasm", "--fill", "zero", status=3)
        self.assertRegex(done.out, "undefined behaviour.*OpSDiv")

    def test_invocations_that_share_outputs_have_their_own_inputs(self):
        for shader, name in ("terrain.tesc", "InvocationID"), ("fan.mesh", "LocalInvocationIndex"):
            trace = self.assay("run", "--trace", SHADERS / f"{shader}.spvasm").out
            self.assertRegex(trace, rf"\[2\] %\d+ = OpLoad %u?int %gl_{name} +; 2 ")

    def test_every_stage_runs(self):
        for shader in SHADERS.glob("*.spvasm"):
            self.assertIn("outputs", self.assay("run", shader).out)


@needs_glslang
class Scripts(CommandTest):
    def test_ours_pass(self):
        for script in SCRIPTS:
            self.assertRegex(self.assay("run", script).out, r"(\d+) of \1 expectations met")

    def test_sampled_images_and_texel_buffers(self):
        self.assay("run", SOURCE / "tests/amber/interpreter/sampling.amber")

    def test_a_failed_expectation(self):
        done = self.assay("run", self.write("t.amber", INTEGERS.replace("97", "98")), status=1)
        self.assertIn("results at byte 16 is 97, expected EQ 98", done.out)

    def test_a_compile_error_has_the_scripts_line(self):
        done = self.assay("run", self.write("t.amber", INTEGERS.replace("findMSB", "x")), status=2)
        self.assertIn(":14:", done.err)

    def test_what_cannot_be_judged_does_not_pass(self):
        for old, new, reason in [("DATA 1 END", "DATA 32 END", "undefined value"),
                                 ("BINDING 0", "BINDING 7", "nothing is bound")]:
            done = self.assay("run", self.write("t.amber", INTEGERS.replace(old, new)), status=3)
            self.assertIn(reason, done.out)
        done = self.assay("run", SCRIPTS[0], status=3, env={**os.environ, "PATH": "/nonexistent"})
        self.assertIn("glslangValidator", done.out)


class Lavapipe(CommandTest):
    def on_device(self, *argv, **options):
        # The driver keeps memory until the process ends.
        return self.assay("run", "--device", "llvmpipe", *argv,
                          env={**os.environ, "ASAN_OPTIONS": "detect_leaks=0"}, **options)

    def setUp(self):
        super().setUp()
        report = json.loads(self.on_device("--json", "--allow-inconclusive", "in.spvasm").out)
        if "device" not in report and "CI" not in os.environ:
            self.skipTest(report["reason"])

    @needs_glslang
    def test_scripts_pass(self):
        for script in SCRIPTS:
            self.on_device(script)
        self.on_device(self.write("t.amber", INTEGERS.replace("97", "98")), status=1)

    def test_it_agrees_on_our_shaders(self):
        for name in "prefix_sum", "histogram", "sort", "bytecode", "compact", "wide_hash":
            done = self.on_device(SHADERS / f"{name}.comp.spvasm", "--fill", "signed")
            self.assertRegex(done.out, "agrees on [1-9]")

    def test_it_agrees_on_generated_modules(self):
        # Lavapipe 22.3 loses loads in loops that lanes leave apart, and lacks maintenance8.
        self.assay("gen", "--count", 12, "--stage", "compute", "-o", "generated",
                   "--disable", "loops,negative-remainders")
        reports = [json.loads(self.on_device("--json", "--allow-inconclusive", module).out)
                   for module in sorted((self.folder / "generated").iterdir())]
        self.assertGreaterEqual(sum(report.get("compared", 0) > 0 for report in reports), 4)
