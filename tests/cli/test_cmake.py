"""assay_add_shaders, in the example project and with an installed copy."""

import os
import shutil
import unittest

from support import BUILD, LOAD, SUBTRACT, CommandTest


@unittest.skipIf("ASSAY_SANITIZE:STRING=\n" not in (BUILD / "CMakeCache.txt").read_text(),
                 "needs plain libraries")
class Shaders(CommandTest):
    def setUp(self):
        super().setUp()
        self.prefix = self.folder / "installed"
        self.run_program("cmake", "--install", BUILD, "--prefix", self.prefix)
        shutil.copytree(self.prefix / "share/doc/assay/examples/shaders", self.folder / "source")

    def configure(self, *options):
        self.run_program("cmake", "-S", "source", "-B", "out", "-G", "Ninja",
                         f"-DCMAKE_PREFIX_PATH={self.prefix}", *options)

    def build(self, status=0):
        return self.run_program("cmake", "--build", "out", status=status).out

    def change(self, name, old, new):
        self.write(name, self.read(name).replace(old, new))
        later = max(path.stat().st_mtime_ns for path in self.folder.rglob("*.spv")) + 1
        os.utime(self.folder / name, ns=(later, later))

    def follows_its_sources(self, compiler):
        self.configure(f"-DASSAY_SHADER_COMPILER={compiler}")
        self.build()
        self.assertIn("no work to do", self.build())
        self.assertIn("0 tests failed out of 2", self.run_program("ctest", "--test-dir", "out").out)
        self.assertLess(len(self.read("out/tone_map.frag.spv")),
                        len(self.read("out/shaders.unoptimized/tone_map.frag.spv")))

        self.change("source/colour.glsl", b"0.2126", b"0.25")
        self.assertNotIn("row_sums", self.build())
        self.assertIn("0.25", self.assay("dis", "out/tone_map.frag.spv").out)

        self.change("source/row_sums.comp.inputs", b"push", b"pull")
        self.assertIn("row_sums.comp.inputs: line 3", self.build(status=1))

    def test_with_glslang(self):
        self.follows_its_sources(shutil.which("glslangValidator"))

    def test_with_glslc(self):
        if not shutil.which("glslc"):
            self.skipTest("needs glslc")
        self.follows_its_sources(shutil.which("glslc"))

    def test_a_finding_fails_the_build_of_the_program(self):
        self.write("source/subtract.spvasm", SUBTRACT)
        self.write("source/main.c", "int main(void) { return 0; }\n")
        with open(self.folder / "source/CMakeLists.txt", "a") as project:
            project.write("add_executable(program main.c)\n"
                          "assay_add_shaders(program SOURCES subtract.spvasm OUTPUT_DIRECTORY spv "
                          f'FLAGS --swap-operands CHECK_OPTIONS "--load={LOAD[1]}")\n')
        self.configure()
        done = self.run_program("cmake", "--build", "out", "--target", "program", status=1)
        self.assertIn("wrong result after pass 'swap-operands'", done.out)
        self.assertFalse((self.folder / "out/spv/subtract.spv").exists())
