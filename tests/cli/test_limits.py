"""Small modules that declare huge things, and modules at the limits that docs/limits.md states."""

import array
import collections
import os
import re
import resource
import subprocess
import unittest

from support import ASSAY, SHADERS, CommandTest

SHADER = """OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize {size} 1 1
OpDecorate %block BufferBlock
OpMemberDecorate %block 0 Offset 0
OpDecorate %buffer DescriptorSet 0
OpDecorate %buffer Binding 0
%void = OpTypeVoid
%signature = OpTypeFunction %void
%bool = OpTypeBool
%true = OpConstantTrue %bool
%uint = OpTypeInt 32 0
%zero = OpConstant %uint 0
%block = OpTypeStruct %uint
%to_block = OpTypePointer Uniform %block
%to_result = OpTypePointer Uniform %uint
%buffer = OpVariable %to_block Uniform
{types}
%main = OpFunction %void None %signature
%entry = OpLabel
{body}
%result = OpAccessChain %to_result %buffer %zero
OpStore %result {result}
OpReturn
OpFunctionEnd
"""
GIB = 1 << 30
CPU_SECONDS = 10


def shader(types="", body="", result="%zero", size=1):
    return "; Version: 1.0\n" + SHADER.format(types=types, body=body, result=result, size=size)


def huge_array(storage, dimensions):
    """Copies an array of 2^30 elements in each dimension whole, and reads the first."""
    types = "%length = OpConstant %uint 1073741824\n%a0 = OpTypeArray %uint %length\n"
    types += "".join(f"%a{i} = OpTypeArray %a{i - 1} %length\n" for i in range(1, dimensions))
    whole = f"%a{dimensions - 1}"
    types += f"%to_array = OpTypePointer {storage} {whole}\n%empty = OpConstantNull {whole}\n"
    variable = f"%array = OpVariable %to_array {storage}\n"
    body = (f"OpStore %array %empty\n%copy = OpLoad {whole} %array\n"
            f"%first = OpCompositeExtract %uint %copy{' 0' * dimensions}")
    if storage == "Function":
        return shader(types, variable + body, "%first")
    return shader(types + variable, body, "%first")


def nested_types(depth, members=1):
    return shader("%t0 = OpTypeStruct %uint\n" + "".join(
        f"%t{i} = OpTypeStruct{f' %t{i - 1}' * members}\n" for i in range(1, depth))
        + f"%empty = OpConstantNull %t{depth - 1}\n",
        f"%first = OpCompositeExtract %uint %empty{' 0' * depth}", "%first")


def nested_selections(depth):
    opening = "".join(f"OpSelectionMerge %end{i} None\nOpBranchConditional %true %in{i} %end{i}\n"
                      f"%in{i} = OpLabel\n" for i in range(depth))
    return shader(body=opening + "".join(f"OpBranch %end{i}\n%end{i} = OpLabel\n"
                                         for i in reversed(range(depth))))


class Limits(CommandTest):
    # AddressSanitizer reserves terabytes of addresses, and is many times slower.
    is_sanitized = b"__asan_init" in ASSAY.read_bytes()

    def capped(self, *argv, status=0):
        def cap():
            resource.setrlimit(resource.RLIMIT_AS, (GIB, GIB))
            resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))

        done = self.assay(*argv, status=status, preexec_fn=None if self.is_sanitized else cap)
        self.assertNotIn("out of memory", done.out + done.err)
        return done.out + done.err

    def optimize_and_check(self, text, check_status):
        self.write("big.spvasm", text)
        self.capped("opt", "--legalize-hlsl", "-O", "big.spvasm", "-o", "out.spv")
        return self.capped("check", "-j1", "-O", "big.spvasm", status=check_status)

    def test_a_huge_id_bound_costs_nothing(self):
        words = array.array("I", self.binary())
        words[3] = 4_000_000_000
        self.write("big.spv", words.tobytes())
        self.capped("check", "-j1", "-O", "big.spv")
        self.capped("dis", "big.spv", "-o", "out.spvasm")

    def test_ids_near_the_limit_cost_little_memory(self):
        numbers = iter(range(4_194_000, 0, -50_000))
        ids = collections.defaultdict(lambda: f"%{next(numbers)}")
        self.write("far.spvasm", re.sub(r"%\w+", lambda name: ids[name[0]], shader()))
        self.assay("as", "--preserve-numeric-ids", "far.spvasm", "-o", "far.spv")
        self.assertGreater(array.array("I", self.read("far.spv"))[3], 4_000_000)
        for command in ("opt -O -o out.spv", "dis -o out.spvasm", "check -j1 -O"):
            child = subprocess.Popen([ASSAY, *command.split(), "far.spv"], cwd=self.folder,
                                     stdout=subprocess.DEVNULL)
            _, status, usage = os.wait4(child.pid, 0)
            child.returncode = os.waitstatus_to_exitcode(status)
            self.assertEqual(child.returncode, 0)
            self.assertTrue(self.is_sanitized or usage.ru_maxrss < 64 << 10, command)

    def test_a_huge_id_is_refused(self):
        words = array.array("I", self.binary())
        words[3] = 4_000_000_000
        words.extend([2 << 16 | 20, 3_999_999_999])
        self.write("big.spv", words.tobytes())
        self.assertIn("above the limit", self.capped("verify", "big.spv", status=2))

    def test_a_huge_array_is_optimized_and_not_run(self):
        for storage in ("Function", "Private", "Workgroup"):
            for dimensions in (1, 3):
                with self.subTest(storage=storage, dimensions=dimensions):
                    self.assertIn("inconclusive",
                                  self.optimize_and_check(huge_array(storage, dimensions), 3))

    def test_a_type_that_doubles_at_each_level(self):
        self.assertIn("inconclusive", self.optimize_and_check(nested_types(200, members=2), 3))

    def test_a_huge_workgroup_is_not_run(self):
        self.assertIn("proved", self.optimize_and_check(shader(size=4_000_000_000), 0))
        self.assertIn("inconclusive", self.capped("check", "--no-proofs", "big.spvasm", status=3))

    def test_types_nest_as_deep_as_the_specification_asks(self):
        self.optimize_and_check(nested_types(255), 0)
        self.write("big.spvasm", nested_types(20_000))
        self.assertIn("nest more than 256", self.capped("verify", "big.spvasm", status=2))

    def test_control_flow_nests_without_limit(self):
        self.optimize_and_check(nested_selections(20_000), 0)

    def test_an_endless_loop_runs_out_of_fuel(self):
        self.assertIn("fuel", self.optimize_and_check(shader(body=(
            "OpBranch %loop\n%loop = OpLabel\nOpLoopMerge %end %loop None\n"
            "OpBranchConditional %true %loop %end\n%end = OpLabel")), 3))

    def test_real_shaders_fit(self):
        self.capped("check", "-j2", "-O", SHADERS / "sort.comp.spvasm",
                    SHADERS / "lighting.frag.spvasm")


if __name__ == "__main__":
    unittest.main()
