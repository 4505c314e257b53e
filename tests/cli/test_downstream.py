"""What the next tool makes of the output of -O and -Os."""

import shutil
import subprocess
import sys
import unittest

from support import SHADERS, SOURCE, CommandTest

sys.path.append(str(SOURCE / "tests/bench"))
import shapes  # noqa: E402

# SPIRV-Cross's options for each language, and glslang's to read the result.
LANGUAGES = [("--hlsl --shader-model 51", "-D -V -e main -o read.spv"),
             ("--vulkan-semantics --version 460 --no-es", "--target-env vulkan1.3 -o read.spv"),
             ("--es --version 310", ""), ("--es --version 100", ""),
             ("--msl --msl-version 20100", None)]


@unittest.skipUnless(shutil.which("glslangValidator"), "needs glslang")
class Downstream(CommandTest):
    def translates(self, module, stage, options, reader_options):
        commands = [["spirv-cross", *options.split(), module, "--output", "cross" + stage]]
        if reader_options is not None:
            commands.append(["glslangValidator", *reader_options.split(), "cross" + stage])
        return not any(subprocess.run(command, cwd=self.folder, capture_output=True).returncode
                       for command in commands)

    @unittest.skipUnless(shutil.which("spirv-cross") and shutil.which("spirv-opt"),
                         "needs SPIRV-Cross and spirv-opt")
    def test_what_translates_after_the_peer_does_after_us(self):
        for source in sorted(SHADERS.iterdir()):
            if source.suffix not in (".vert", ".frag", ".comp"):
                continue
            self.assay("as", f"{source}.spvasm", "-o", "in.spv")
            for flag in "-O", "-Os":
                self.assay("opt", flag, "in.spv", "-o", "out.spv")
                self.run_program("spirv-opt", flag, "in.spv", "-o", "peer.spv")
                for language in LANGUAGES:
                    with self.subTest(source=source.name, flag=flag, language=language[0]):
                        target = source.suffix, *language
                        self.assertTrue(self.translates("out.spv", *target)
                                        or not self.translates("peer.spv", *target))

    @unittest.skipUnless(shutil.which("spirv-cross"), "needs SPIRV-Cross")
    def test_an_index_of_images_becomes_constant_at_any_size(self):
        self.write("in.comp", """#version 450
            #extension GL_EXT_control_flow_attributes : require
            layout(binding = 0, rgba8) uniform writeonly image2D levels[8];
            layout(binding = 8) uniform Start { vec4 start; };
            void fill(int first, vec4 v) {
                [[unroll]] for (int i = 0; i < 4; i++) {
                    %s
                    imageStore(levels[first + i], ivec2(0), v);
                }
            }
            void main() { fill(0, start); fill(4, start.wzyx); }""" % ("v = sin(v) * v.yzwx;" * 40))
        self.run_program("glslangValidator", "-V", "in.comp", "-o", "in.spv")
        for flag in "-O", "-Os":
            self.assay("opt", flag, "in.spv", "-o", "out.spv")
            self.assertTrue(self.translates("out.spv", ".comp", "--es --version 310", ""), flag)

    def test_the_phis_of_a_state_machine_keep_to_the_budget(self):
        shapes.write(shapes.states, 800, self.folder / "in.spv")
        self.assay("opt", "-O", "in.spv", "-o", "out.spv")
        self.assertLess(len(self.read("out.spv")), 2 * len(self.read("in.spv")))
