"""Outputs that Vulkan refuses, inputs that the grammar cannot decode, and unvalidated inputs."""

import json
import struct

from support import ASSAY_OPT, SUBTRACT, CommandTest

BINDING, DECORATE = 33, 4 << 16 | 71
FUTURE_CAPABILITY = [2 << 16 | 17, 8000]
FUTURE_EXTENSION = [5 << 16 | 10, *struct.unpack("<4I", b"SPV_KHR_future\0\0")]
FUTURE_INSTRUCTION = [1 << 16 | 60000]


class Rules(CommandTest):
    def test_a_command_may_not_drop_a_binding_of_zero(self):
        tool = self.optimizer(
            f"at = next(i for i in range(len(words)) if words[i] == {DECORATE} and "
            f"list(words[i + 2:i + 4]) == [{BINDING}, 0])\ndel words[at:at + 4]")
        done = self.assay("check", "--with", tool + " {in} {out}", "in.spvasm", status=1)
        self.assertRegex(done.out, "[Bb]inding")

    def test_a_command_may_not_pass_its_target(self):
        tool = self.optimizer("words[1] = 0x10500")
        self.write("in.spvasm", "; Version: 1.4\nOpCapability Shader\nOpCapability Linkage\n"
                   "OpMemoryModel Logical GLSL450\n")
        for target in "--target-env=spv1.4", "--target-env spv1.4":
            done = self.assay("check", "--with", f"{tool} {target} {{in}} {{out}}", "in.spvasm",
                              status=1)
            self.assertIn("accepts up to 1.4", done.out)
        self.assay("check", "--with", tool + " --target-env=spv1.5 {in} {out}", "in.spvasm")

    def test_rules_are_relative(self):
        line = next(line for line in SUBTRACT.splitlines(True) if "Binding" in line)
        self.write("twice.spvasm", SUBTRACT.replace(line, line + line))
        self.assay("verify", "twice.spvasm")
        self.assay("equiv", "twice.spvasm", "twice.spvasm")
        self.assertIn("decoration-repeated",
                      self.assay("equiv", "in.spvasm", "twice.spvasm", status=1).out)
        done = self.assay("verify", "--json", "--against", "in.spvasm", "twice.spvasm", status=2)
        self.assertEqual(json.loads(done.out)["results"][0]["invariant"], "decoration-repeated")


class NewerModules(CommandTest):
    def newer(self, declaration):
        binary = self.binary()
        words = list(struct.unpack(f"<{len(binary) // 4}I", binary))
        words[-2:-2] = FUTURE_INSTRUCTION
        words[7:7] = declaration
        return struct.pack(f"<{len(words)}I", *words)

    def test_they_are_copied_with_a_warning(self):
        for declaration, name in (FUTURE_CAPABILITY, "8000"), (FUTURE_EXTENSION, "SPV_KHR_future"):
            self.write("new.spv", self.newer(declaration))
            for flags in ["-O"], ["-Os", "--target-env=vulkan1.3"], ["-O", "-Os"]:
                done = self.run_program(ASSAY_OPT, *flags, "new.spv", "-o", "-")
                self.assertEqual(done.stdout, self.read("new.spv"))
                self.assertRegex(done.err, f"warning: new.spv: .*opcode 60000.*{name}")
            self.assertEqual(self.assay("opt", "-O", "--check", "new.spv", "-o", "-").stdout,
                             self.read("new.spv"))
            self.assertIn(name, self.assay("check", "--html", "page.html", "new.spv", status=3).out)
            self.assay("equiv", "new.spv", "new.spv", status=3)

    def test_a_flag_that_must_change_something_fails(self):
        self.write("new.spv", self.newer(FUTURE_CAPABILITY))
        for flags in ["--strip-debug"], ["-O", "--freeze-spec-const"], ["--legalize-hlsl"]:
            done = self.run_program(ASSAY_OPT, *flags, "new.spv", "-o", "-", status=2)
            self.assertIn("opcode 60000", done.err)

    def test_damage_is_still_refused(self):
        whole = self.newer(FUTURE_CAPABILITY)
        for damaged in self.newer([]), whole[:-4], whole[:-8], whole[:-2]:
            self.write("bad.spv", damaged)
            self.assertEqual(self.run_program(ASSAY_OPT, "-O", "bad.spv", "-o", "-", status=2).out,
                             "")


class Reading(CommandTest):
    SHADER = """OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
%void = OpTypeVoid
%action = OpTypeFunction %void
%int = OpTypeInt 32 1
%one = OpConstant %int 1
%pointer = OpTypePointer Private %int
%private = OpVariable %pointer Private
%main = OpFunction %void None %action
%entry = OpLabel
OpStore %private %one
OpReturn
OpFunctionEnd
"""

    def test_an_assumed_version_is_named(self):
        self.write("old.spvasm", self.SHADER)
        self.assertRegex(self.assay("verify", "old.spvasm", status=2).err,
                         "used but not listed.*1.6 is assumed.*--target-env")
        self.assay("verify", "--target-env", "vulkan1.1", "old.spvasm")
        for text in ["; Version: 1.6\n" + self.SHADER,
                     self.SHADER.replace("%private %one", "%one %one")]:
            self.write("wrong.spvasm", text)
            self.assertNotIn("assumed", self.assay("verify", "wrong.spvasm", status=2).err)

    def test_structure_is_checked_even_when_validation_is_skipped(self):
        for old, new in [("OpReturn", "OpBranch %one"), ("%private %one", "%one %private"),
                         ("OpReturn", "%x = OpCompositeExtract %int %one 7\nOpReturn"),
                         ("OpReturn", "%x = OpFunctionCall %void %int\nOpReturn")]:
            self.write("bad.spvasm", self.SHADER.replace(old, new))
            done = self.run_program(ASSAY_OPT, "--skip-validation", "-O", "bad.spvasm", "-o", "-",
                                    status=2)
            self.assertIn("bad.spvasm: line 1", done.err)

    def test_skipping_validation_admits_what_harms_no_pass(self):
        self.write("loose.spvasm", self.SHADER.replace("%one =", "%wide = OpTypeFloat 64\n%one ="))
        self.run_program(ASSAY_OPT, "-O", "loose.spvasm", "-o", "-", status=2)
        self.run_program(ASSAY_OPT, "--skip-validation", "-O", "loose.spvasm", "-o", "-")
