"""Cooperative matrices, bfloat16 and the 8-bit floats, against the same sums done with scalars."""

import json
import os
import re
import shutil
import struct
import subprocess

from support import ASSAY, SOURCE, CommandTest

SHADERS = SOURCE / "tests/cli/data/cooperative"


class Cooperative(CommandTest):
    def compile(self, name, *edits):
        source = (SHADERS / f"{name}.comp").read_text()
        for old, new in edits:
            self.assertIn(old, source)
            source = source.replace(old, new)
        if not shutil.which("glslangValidator"):
            self.skipTest("no glslangValidator")
        output = f"{name}{len(edits)}.spv"
        done = subprocess.run(["glslangValidator", "--target-env", "vulkan1.3", f"-I{SHADERS}",
                               self.write("in.comp", source), "-o", output],
                              cwd=self.folder, capture_output=True, text=True)
        if "extension not supported" in done.stdout:
            self.skipTest("glslangValidator is too old")
        self.assertEqual(done.returncode, 0, done.stdout)
        if "OpTypeCooperativeMatrix" not in self.assay_text(output):
            self.skipTest("the grammar is too old")
        return output

    def assay_text(self, module):
        return subprocess.run([ASSAY, "dis", module], cwd=self.folder, capture_output=True,
                              text=True).stdout

    def agrees_with_scalars(self, name, count, *options):
        module = self.compile(name)
        for spread, size in enumerate((4, 64, 32, 8)):
            report = json.loads(self.assay(
                "run", "--json", module, "--fill", "exact", "--subgroup-size", size, *options,
                "--input", f"dispatch(setting=matrix_spread)={spread}").out)
            sides = {"2": {}, "3": {}}
            for word in report["outputs"]:
                binding, offset = re.search(r"binding=(\d),offset=(\d+)", word["place"]).groups()
                self.assertTrue(word["defined"], word)
                sides[binding][offset], = struct.unpack("f", struct.pack("I", word["bits"]))
            self.assertEqual(len(sides["3"]), count)
            self.assertEqual({at: (sides["2"].get(at), value) for at, value in sides["3"].items()
                              if sides["2"].get(at) != value}, {})
            self.assertEqual(len(sides["2"]), count)

    def test_a_product_of_halves(self):
        self.agrees_with_scalars("product", 64)

    def test_sizes_that_are_specialization_constants(self):
        self.agrees_with_scalars("product", 24, "--input", "spec(id=0)=3",
                                 "--input", "spec(id=1)=16")

    def test_signed_bytes_from_an_array_of_words(self):
        self.agrees_with_scalars("integers", 64)

    def test_workgroup_arrays_of_another_type(self):
        self.agrees_with_scalars("staging", 64)

    def test_reductions_conversions_and_functions_across_a_workgroup(self):
        self.agrees_with_scalars("functions", 1312)

    def test_tensor_layouts_views_and_decode_functions(self):
        self.agrees_with_scalars("tensors", 1370)

    def test_the_older_extension(self):
        self.agrees_with_scalars("older", 64)

    def test_small_floats(self):
        self.agrees_with_scalars("small_floats", 192)

    def test_a_wrong_stride_is_found(self):
        self.assay("equiv", self.compile("product"),
                   self.compile("product", ("16, 32, BY", "16, 24, BY")), status=1)

    def test_the_spread_over_lanes_is_an_input(self):
        first = ("c[i] = max(c[i], -4.0)", "c[i] = i == 0 ? 0.0 : c[i]")
        module = self.compile("product", first)
        outputs = {self.assay("run", module, "--input", f"dispatch(setting=matrix_spread)={spread}")
                   .out.split("outputs")[1] for spread in range(4)}
        self.assertEqual(len(outputs), 4)

    def test_lavapipe_agrees(self):
        fixed = [(f"layout(constant_id = {i}) ", "") for i in range(2)]
        for module in self.compile("product", *fixed), *map(self.compile, ("integers", "staging")):
            # The driver keeps memory until the process ends.
            done = self.assay("run", "--json", "--allow-inconclusive", "--device", "llvmpipe",
                              "--fill", "exact", module,
                              env={**os.environ, "ASAN_OPTIONS": "detect_leaks=0"})
            report = json.loads(done.out)
            if "device" not in report or "lacks the cooperative" in report.get("reason", ""):
                self.skipTest(report["reason"])
            self.assertEqual(report.get("compared"), 128, report.get("reason"))

    def test_our_passes_keep_their_meaning(self):
        for name in "product", "functions", "tensors":
            self.assay("check", "-O", self.compile(name))
