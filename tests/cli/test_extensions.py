"""Recent instructions and large values: each shows a fault, and passes a right rewrite."""

import subprocess

from support import ASSAY
from twins import TwinTest


class Extensions(TwinTest):
    def assert_sees(self, source, original, same, other, stage="comp"):
        self.expect(None, source % f"X({original}, {same})", stage)
        self.expect("", source % f"X({original}, {other})", stage)

    def test_descriptor_heaps(self):
        head = """#extension GL_EXT_descriptor_heap : require
        layout(descriptor_heap) buffer Words { uint word; } buffers[];
        layout(descriptor_heap, r32ui) uniform uimage1D images[];
        """
        for read in "buffers[%s].word", "imageLoad(images[%s], 0).x":
            self.assert_sees(head + f"void main() {{ results[self] = {read}; }}",
                             "self + self", "self * 2", "self * 3")

    def test_hit_objects(self):
        source = """#extension GL_EXT_ray_tracing : require
        #extension GL_NV_shader_invocation_reorder : require
        layout(binding = 0) uniform accelerationStructureEXT scene;
        layout(binding = 1) buffer Data { float far, result; };
        layout(location = 0) rayPayloadEXT float payload;
        void main() { hitObjectNV hit; payload = 1;
            %s;
            reorderThreadNV(hit); hitObjectExecuteShaderNV(hit, 0);
            if (gl_LaunchIDEXT.x < 64) result = payload + hitObjectGetRayTMaxNV(hit); }"""
        for record in ("hitObjectRecordMissNV(hit, 1, vec3(0), 0, vec3(1), %s)",
                       "hitObjectTraceRayNV(hit, scene, 0, 255, 0, 1, 0, vec3(0), 0, vec3(1), "
                       "%s, 0)"):
            self.assert_sees(source % record, "far + far", "far * 2", "far * 3", "rgen")

    def test_tensors(self):
        source = """#extension GL_ARM_tensors : require
        layout(binding = 1) uniform tensorARM<uint, 3> source;
        layout(binding = 2) uniform tensorARM<uint, 2> target;
        void main() { uint pair[2];
            tensorReadARM(source, uint[](%s, 1, 0), pair, gl_TensorOperandsOutOfBoundsValueARM, %s);
            tensorWriteARM(target, uint[](gl_GlobalInvocationID.x, tensorSizeARM(source, %s)),
                           pair); }"""
        self.assert_sees(source % ("%s", "9u", "0"), "self + self", "self * 2", "self * 3")
        self.assert_sees(source % ("self", "%s", "0"), "9u", "9u", "8u")
        self.assert_sees(source % ("self", "9u", "%s"), "0", "0", "2")

    def test_a_dot_product_that_accumulates_in_wider_floats(self):
        source = """#extension GL_EXT_spirv_intrinsics : require
        spirv_instruction(extensions = ["SPV_VALVE_mixed_float_dot_product"], capabilities = [6912],
                          id = 6916) float mixed(f16vec2 a, f16vec2 b, float c);
        layout(binding = 1) buffer Data { f16vec2 a, b; float c, sums[]; };
        void main() { sums[gl_GlobalInvocationID.x] = %s; }"""
        self.assert_sees(source, "mixed(a, b, c)", "dot(vec2(a), vec2(b)) + c",
                         "dot(vec2(a), vec2(b.yx)) + c")

    def test_a_raw_access_chain(self):
        probe = subprocess.run([ASSAY, "as", "-", "-o", "-"], input=b"%a = OpRawAccessChainNV\n",
                               capture_output=True)
        if b"unknown opcode" in probe.stderr:
            self.skipTest("the grammar is too old")
        source = """#extension GL_EXT_spirv_intrinsics : require
        spirv_instruction(extensions = ["SPV_NV_raw_access_chains"], capabilities = [5414], id = 83)
        uint same(uint a);
        const uint eight = 8;
        void main() { results[self * %s + 1] = same(n); }"""
        raw = (r"(?s)(%\w+) = OpIMul %uint (%\w+) (%uint_\d)\n(.*= )OpAccessChain "
               r"(%_ptr_StorageBuffer_uint %_) [^\n]*\n( *OpStore[^\n]*)",
               r"\1 = OpIMul %uint \2 \3\n\4OpRawAccessChainNV \5 %uint_8 \2 %uint_4\n\6 Aligned 4")
        self.expect(None, source % "2", edit=raw)
        self.expect("", source % "3", edit=raw)


class LargeValues(TwinTest):
    def test_a_struct_of_two_thousand_members_that_is_passed_around(self):
        members = range(2000)
        source = f"""struct Wide {{ {"".join(f"uint m{i};" for i in members)} }};
        Wide stir(Wide w, uint k) {{ w.m7 += k; w.m1999 ^= X(w.m3, %s); return w; }}
        void main() {{ Wide w; {"".join(f"w.m{i} = n + {i};" for i in members)}
            for (uint i = 0; i < 3; i++) w = stir(w, i);
            results[self] = w.m7 + w.m1000 + w.m1999; }}"""
        self.expect(None, source % "w.m2 + 1")
        self.expect("", source % "w.m4")
        self.assay("check", "-O", "a.spvasm")
