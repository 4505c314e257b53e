"""Unchanged compilers with Assay's libraries under them. They must link SPIRV-Tools dynamically, as
conda-forge's do and Debian's do not."""

import os
import re
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

from support import ASSAY_OPT, BUILD, SOURCE, CommandTest

C_LAYER = BUILD / "lib/libassay-spirv-tools.so"
CXX_LAYER = BUILD / "lib/libassay-spirv-tools-cxx.so"
WRONG_LAYER = BUILD / "lib/wrong-cxx-layer.so"
GLSL = SOURCE / "examples/shaders/row_sums.comp"
HLSL = SOURCE / "tests/compat/surface.frag.hlsl"
VALIDATE_FROM_PYTHON = """
import sys
from ctypes import CDLL, Structure, byref, c_char_p, c_size_t, c_void_p
class Binary(Structure):
    _fields_ = [("code", c_char_p), ("count", c_size_t)]
real, program, module = CDLL(sys.argv[1]), CDLL(None), open("in.spv", "rb").read()
real.spvContextCreate.restype = program.spvValidatorOptionsCreate.restype = c_void_p
VULKAN_1_1 = 18
sys.exit(real.spvValidateWithOptions(c_void_p(real.spvContextCreate(VULKAN_1_1)),
                                     c_void_p(program.spvValidatorOptionsCreate()),
                                     byref(Binary(module, len(module) // 4)), None))
"""


def real_library(program):
    path = shutil.which(program)
    listing = subprocess.run(["ldd", path], capture_output=True, text=True).stdout if path else ""
    found = re.search(r"libSPIRV-Tools-opt\.so => (.*) \(", listing)
    return found and Path(found[1])


def needs(program):
    return unittest.skipUnless(CXX_LAYER.exists() and real_library(program),
                               f"needs the C++ layer, and conda-forge's {program}")


class Compilers(CommandTest):
    def under(self, layer, *argv, check="", status=0):
        return self.run_program(*argv, status=status,
                                env={**os.environ, "LD_PRELOAD": str(layer), "ASSAY_CHECK": check})

    def expect_optimized(self, plain, optimized):
        """The checked layer gives a valid module that refines the plain one, and not the peer's."""
        self.run_program(*plain, "-o", "plain.spv")
        self.run_program(*optimized, "-o", "peer.spv")
        done = self.under(CXX_LAYER, *optimized, "-o", "ours.spv", check="strict")
        self.assertEqual(done.err, "")
        self.run_program("spirv-val", "--target-env", "vulkan1.0", "ours.spv")
        self.assertNotIn(self.read("ours.spv"), (self.read("plain.spv"), self.read("peer.spv")))
        self.assay("equiv", "plain.spv", "ours.spv")

    @needs("glslc")
    def test_glslc(self):
        for source in [GLSL], ["-fshader-stage=frag", HLSL]:
            for level in ["-O"], ["-Os"], ["-O", "-g"]:
                with self.subTest(source=source[-1].name, level=level):
                    self.expect_optimized(["glslc", *source], ["glslc", *level, *source])

    @needs("glslangValidator")
    def test_glslang(self):
        for source in [GLSL], ["-e", "main", HLSL]:
            for debug in [], ["-g"], ["-gVS"]:
                with self.subTest(source=source[-1].name, debug=debug):
                    plain = ["glslangValidator", "--quiet", "-V", *source]
                    self.expect_optimized(plain, [*plain, "-Os", *debug])

    @needs("glslc")
    def test_a_finding_fails_the_compile(self):
        for command in ["glslc", "-O"], ["glslangValidator", "-V", "-Os"]:
            self.under(WRONG_LAYER, *command, GLSL, "-o", "out.spv")
            done = self.under(WRONG_LAYER, *command, GLSL, "-o", "out.spv", check="1", status=1)
            self.assertIn("after pass 'simplify-cfg'", done.err)

    @needs("glslc")
    def test_the_real_library_keeps_its_own_objects(self):
        self.write("scalar.comp", "#version 450\n#extension GL_EXT_scalar_block_layout : require\n"
                   "layout(scalar, binding = 0) buffer B { float a; vec4 b; };\n"
                   "void main() { a = b.y; }\n")
        for layer in C_LAYER, CXX_LAYER, f"{C_LAYER} {CXX_LAYER}":
            # Valid only if the option for this layout reaches the validator.
            self.under(layer, "glslangValidator", "-V", "--spirv-val", "-Os", "scalar.comp")
            assemble = ["glslc", "-c", "in.spvasm", "-o", "-"]
            self.assertEqual(self.under(layer, *assemble).stdout,
                             self.run_program(*assemble).stdout)
            self.under(layer, "glslc", "-O", "-S", GLSL)

    @needs("spirv-opt")
    def test_a_real_library_that_a_plugin_brought(self):
        real = real_library("spirv-opt").with_name("libSPIRV-Tools.so")
        self.write("in.spv", self.binary())
        self.under(C_LAYER, sys.executable, "-c", VALIDATE_FROM_PYTHON, real)

    @needs("glslc")
    def test_linked_in_place_of_the_real_library(self):
        prefix = real_library("glslc").resolve().parents[1]
        (self.folder / "lib").mkdir()
        (self.folder / "bin").mkdir()
        glslc = shutil.copy(shutil.which("glslc"), self.folder / "bin")
        for library in (prefix / "lib").glob("lib*.so*"):
            is_replaced = library.name == "libSPIRV-Tools-opt.so"
            (self.folder / "lib" / library.name).symlink_to(CXX_LAYER if is_replaced else library)
        arguments = ["-O", GLSL, "-o", "-"]
        self.assertEqual(self.run_program(glslc, *arguments).stdout,
                         self.under(CXX_LAYER, "glslc", *arguments).stdout)

    @needs("spirv-opt")
    def test_spirv_opt_becomes_assay_opt(self):
        self.write("in.spv", self.binary())
        flags = ["-O", "--preserve-bindings", "--strip-debug", "--compact-ids", "in.spv", "-o"]
        self.under(CXX_LAYER, "spirv-opt", *flags, "layer.spv")
        self.assertEqual(self.read("layer.spv"), self.run_program(ASSAY_OPT, *flags, "-").stdout)

    @needs("spirv-opt")
    def test_no_function_is_left_to_the_real_library(self):
        def interface(library):
            names = self.run_program("nm", "-DC", "--defined-only", library).out
            pattern = r" T (spvtools::(?:Create\w+Pass|Optimizer::).*|spv\w*Options\w+)"
            return set(re.findall(pattern, names))

        real = real_library("spirv-opt")
        wanted = {name for name in interface(real) | interface(real.with_name("libSPIRV-Tools.so"))
                  if not re.match("spv(Fuzzer|Reducer)", name)}
        self.assertGreater(len(wanted), 100)
        self.assertEqual(wanted - interface(CXX_LAYER), set())
