"""Judges two forms of one shader. In it, `X(a, b)` stands for a in BEFORE and for b in AFTER."""

import json
import re
import shutil
import subprocess
import unittest

from support import ASSAY, CommandTest

HEAD = """#version 460
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_demote_to_helper_invocation : require
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_ballot : require
"""
COMPUTE = """layout(local_size_x = 8) in;
layout(binding = 0) buffer Out { uint results[]; };
layout(push_constant) uniform Push { uint n; uint table[4]; };
#define self gl_LocalInvocationIndex
"""


@unittest.skipUnless(shutil.which("glslangValidator"), "no glslangValidator")
class TwinTest(CommandTest):
    prologue = COMPUTE  # of compute shaders

    def compile(self, source, stage, side):
        self.write(f"in.{stage}", f"{HEAD}#define X(a, b) {side}\n"
                   f"{self.prologue if stage == 'comp' else ''}{source}")
        for command in (["glslangValidator", "--target-env", "vulkan1.3", f"in.{stage}", "-o",
                         "in.spv"], [ASSAY, "dis", "in.spv"]):
            done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
            if re.search("extension not supported|grammar", done.stdout + done.stderr):
                self.skipTest("the compiler or the grammar is too old")
            self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done.stdout

    def judge(self, rule, before, after):
        done = self.assay("equiv", "--json", self.write("a.spvasm", before),
                          self.write("b.spvasm", after), status=int(rule is not None))
        result, = json.loads(done.out)["results"]
        if rule:
            self.assertEqual(result["finding"]["detail"], rule)
        return [warning["rule"] for warning in result.get("warnings", [])]

    def expect(self, rule, source, stage="comp", edit=None):
        """No rule means no finding, and "" one of any kind. Gives the rules that BEFORE breaks."""
        before, after = (self.compile(source, stage, side) for side in "ab")
        if edit:
            after, count = re.subn(*edit, after)
            self.assertTrue(count)
        return self.judge(rule, before, after)
