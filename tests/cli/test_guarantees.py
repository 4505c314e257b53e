"""Pairs that agree in every value and differ on a device, each beside a twin that is legal."""

import re

from twins import TwinTest

EXCHANGE = """layout(binding = 1) %s buffer Stage { %s stage[]; };
void main() { stage[self] = %s; %s; results[self] = stage[self ^ 1]; }"""
INTERLOCK = """#extension GL_ARB_fragment_shader_interlock : require
layout(pixel_interlock_ordered) in;
layout(binding = 0, r32ui) coherent uniform uimage2D counts;
layout(binding = 1, r32ui) coherent uniform uimage2D steps;
#define at ivec2(gl_FragCoord.xy)
void main() { uvec4 a, b; %s; beginInvocationInterlockARB(); %s;
    imageStore(counts, at, a + b); endInvocationInterlockARB(); }"""


class Guarantees(TwinTest):
    def test_a_descriptor_that_may_be_unbound_is_not_read_on_a_new_path(self):
        source = """layout(binding = 1) uniform Extra { uint extra, other; };
        void main() { uint early = X(0, extra); results[self] = %s;
            if (n > 2) results[self] = X(extra, early); }"""
        self.expect("descriptor-accessed", source % "1")
        self.expect(None, source % "other")

    def test_an_access_chain_stays_in_range(self):
        source = """shared uint row[4];
        void main() { uint i = %s; results[self] = i; if (self == 0 && i < 4) row[i] = 1; }"""
        hoist = (r"OpStore %i (%\w+)", r"\g<0>\n%e = OpAccessChain %_ptr_Workgroup_uint %row \1")
        self.expect("chain-out-of-range", source % "n", edit=hoist)
        self.expect(None, source % "n & 3", edit=hoist)

    def test_an_index_into_push_constants_stays_uniform(self):
        source = """void main() { uint copy[4] = table; uint i = %s & 3;
            results[self] = X(copy[i], table[i]); }"""
        self.expect("non-uniform-push-constant-index", source % "self")
        self.expect(None, source % "n")

    def test_a_waterfall_keeps_a_descriptor_uniform(self):
        source = """layout(binding = 1) buffer Table { uint word; } tables[4];
        void main() { uint i = %s & 3;
            for (;;) if (X(subgroupBroadcastFirst(i) == i, subgroupBroadcastFirst(true))) {
                results[self] = tables[i].word; break; } }"""
        self.expect("non-uniform-descriptor", source % "self")
        self.expect(None, source % "n")

    def test_padding_is_not_written(self):
        source = """struct Item { uint a; %s b; };
        layout(binding = 1) buffer Items { Item items[]; };
        void main() { Item item; item.a = n; item.b = %s(self);
            X(items[self].a = item.a; items[self].b = item.b, items[self] = item); }"""
        whole = (r"(?s)(%\w+) = OpLoad %Item %item\n(.*?)(%\w+) = OpAccessChain "
                 r"%_ptr_StorageBuffer_(Item_0) ([^\n]*)\n.*?OpReturn",
                 r"\1 = OpLoad %Item %item\n\2\3 = OpAccessChain %_ptr_StorageBuffer_\4 \5\n"
                 r"%whole = OpCopyLogical %\4 \1\nOpStore \3 %whole\nOpReturn")
        self.expect("padding-written", source % ("uvec4", "uvec4"), edit=whole)
        self.expect(None, source % ("uint", "uint"), edit=whole)

    def test_an_alignment_is_not_raised(self):
        source = """layout(buffer_reference, buffer_reference_align = X(%d, %d))
        buffer Far { uint w; };
        layout(binding = 1) uniform Near { Far far; };
        void main() { results[self] = far.w; }"""
        self.expect("alignment-promised", source % (8, 16))
        self.expect(None, source % (16, 8))

    def test_no_value_becomes_relaxed(self):
        source = """layout(location = 0) in X(%s, %s) vec2 a;
        layout(location = 1) in mediump float b;
        layout(location = 0) out vec2 color;
        void main() { color.x = a.x * a.y; color.y = b * b; }"""
        self.expect("precision-relaxed", source % ("highp", "mediump"), "frag")
        self.expect(None, source % ("mediump", "highp"), "frag")
        for value in "%color", "%a":
            self.expect("precision-relaxed", source % ("highp", "highp"), "frag", edit=(
                "OpDecorate %b RelaxedPrecision", rf"\g<0>\nOpDecorate {value} RelaxedPrecision"))
        # SPIR-V 2.14: the decoration is about the result, and nothing reads this one.
        self.expect(None, source % ("highp", "highp"), "frag", edit=(
            r"(?s)(OpDecorate %b RelaxedPrecision)(.*?)(%\w+ = (OpFMul [^\n]*))",
            r"\1\nOpDecorate %unread RelaxedPrecision\2%unread = \4\n\3"))

    def test_a_value_becomes_relaxed_for_one_of_two_outputs(self):
        source = """layout(location = 0) in vec2 a;
        layout(location = 1) in mediump float b;
        layout(location = 0) out vec3 color;
        void main() { color.x = a.x * a.y; color.y = a.x * a.y; color.z = b; }"""
        self.expect("precision-relaxed", source, "frag", edit=(
            r"(?s)(OpDecorate %b RelaxedPrecision\n)(.*?)(%\w+)( = OpFMul)",
            r"\1OpDecorate \3 RelaxedPrecision\n\2\3\4"))

    def test_restrict_is_not_promised_of_pointers_that_meet(self):
        source = """layout(buffer_reference) buffer Far { uint w; };
        layout(binding = 1) uniform Near { Far first, second; };
        void main() { if (self != 0) return;
            X(%s, %s) Far a = first; Far b = second; a.w = n; results[0] = b.w; }"""
        self.expect("restrict-promised", source % ("", "restrict"))
        self.expect(None, source % ("restrict", ""))

    def test_what_is_written_does_not_become_non_writable(self):
        source = "void main() { results[self] = n; }"
        block = "OpDecorate %Out Block"
        self.expect("non-writable-promised", source,
                    edit=(block, r"\g<0>\nOpMemberDecorate %Out 0 NonWritable"))
        self.expect(None, source, edit=(block, r"\g<0>\nOpMemberDecorate %Out 0 NonReadable"))

    def test_a_buffer_that_is_handed_over_stays_coherent_and_fenced(self):
        fenced = "memoryBarrierBuffer(); barrier()"
        unfenced = EXCHANGE % ("coherent", "uint", "n + self", f"X({fenced}, barrier())")
        self.assertEqual(self.expect("unordered-access", unfenced), [])
        stronger = EXCHANGE % ("coherent", "uint", "n + self", f"X(barrier(), {fenced})")
        self.assertEqual(self.expect(None, stronger), ["unordered-access"])

    def test_what_breaks_a_rule_already_is_still_compared(self):
        fenced = "memoryBarrierBuffer(); barrier()"
        self.assertEqual(self.expect(None, EXCHANGE % ("", "uint", "X(n + n, n * 2)", fenced)),
                         ["incoherent-access"])
        self.expect("", EXCHANGE % ("", "uint", "X(n + n, n * 3)", fenced))

    def test_narrow_values_race_too(self):
        fence = "X(memoryBarrierBuffer(); barrier(), barrier())"
        for narrow in "uint8_t", "uint16_t":
            source = EXCHANGE % ("coherent", narrow, f"{narrow}(self + 9)", fence)
            self.expect("unordered-access", source)
            self.expect(None, source.replace("self ^ 1", "self"))

    def test_an_access_stays_behind_its_acquire(self):
        source = """layout(binding = 1) coherent buffer Mail { uint flag, data; };
        #define SEMANTICS(order) gl_ScopeWorkgroup, gl_StorageSemanticsBuffer, gl_Semantics##order
        void main() { if (gl_WorkGroupID != uvec3(0)) return;
            if (self == 0) { data = n + 1; atomicStore(flag, 77u, SEMANTICS(Release)); }
            if (self != 5) return;
            uint early = X(0, %s);
            if (atomicLoad(flag, SEMANTICS(Acquire)) == 77) results[0] = X(data + n, early + %s);
            subgroupElect(); }"""
        self.expect("", source % ("data", "n"))
        self.assertEqual(self.expect(None, source % ("n", "data")), [])

    def test_an_access_stays_inside_its_interlock(self):
        counts, steps = "a = imageLoad(counts, at)", "b = imageLoad(steps, at)"
        self.expect("outside-interlock",
                    INTERLOCK % (f"X(a, {counts})", f"{steps}; X({counts}, a)"), "frag")
        self.expect(None, INTERLOCK % (f"X(b, {steps})", f"{counts}; X({steps}, b)"), "frag")
        self.expect("interlock-not-once", INTERLOCK % ("", f"{counts}; {steps}"), "frag",
                    edit=("OpEndInvocationInterlockEXT", ""))

    def test_volatile_stays(self):
        self.expect("", """layout(binding = 1, r32ui) X(volatile, coherent) uniform uimage1D box;
        void main() { results[self] = imageLoad(box, 0).x; }""")
        self.expect("volatile-lost", """layout(location = 0) in float a;
        layout(location = 0) out float b;
        void main() { if (a < 0.5) demote; b = dFdxFine(float(gl_HelperInvocation)); }""", "frag",
                    edit=(r"OpDecorate \S+ Volatile", ""))

    def test_sample_shading_stays_on(self):
        source = """layout(location = 0) out int color;
        void main() { X(int unused = gl_SampleID, %s); color = 1; }"""
        self.expect("sample-shading", source % "0", "frag")
        self.expect(None, source % "vec2 unused = gl_SamplePosition", "frag")
        # Vulkan leaves it open whether an input that is only declared Sample turns it on.
        self.expect(None, """X(layout(location = 0) sample in, ) float a;
        layout(location = 0) out int color;
        void main() { color = 1; }""", "frag")

    def test_the_last_workgroup_acquires_what_the_others_wrote(self):
        source = """layout(binding = 1) coherent buffer Parts { uint done, parts[]; };
        void main() { if (self != 0) return;
            parts[gl_WorkGroupID.x] = n + 1;
            X(memoryBarrierBuffer(), %s);
            if (atomicAdd(done, 1u) != 1 || gl_NumWorkGroups.x != 2) return;
            memoryBarrierBuffer();
            results[0] = parts[0] + parts[1]; }"""
        self.expect("", source % "groupMemoryBarrier()")
        self.expect(None, source % "memoryBarrier()")

    def test_atomics_of_several_workgroups_keep_their_scope(self):
        self.expect("unordered-access", """void main() {
            atomicAdd(results[0], 1u, X(gl_ScopeDevice, gl_ScopeWorkgroup), 0, 0); }""")

    def test_a_passthrough_input_stays(self):
        self.expect("passthrough-lost", """#extension GL_NV_geometry_shader_passthrough : require
        layout(triangles) in;
        layout(location = 0, passthrough) in vec2 uv[];
        void main() { gl_Layer = 1; }""", "geom", edit=(r"OpDecorate \S+ PassthroughNV", ""))

    def test_a_task_payload_is_passed(self):
        self.expect("task-payload-lost", """#extension GL_EXT_mesh_shader : require
        taskPayloadSharedEXT uint work;
        void main() { work = 3; EmitMeshTasksEXT(1, 1, 1); }""", "task",
                    edit=(r"(OpEmitMeshTasksEXT.*) %work", r"\1"))

    def test_a_flat_input_is_the_same_at_every_position(self):
        source = """layout(location = 0) %s in float a;
        layout(location = 0) out float b;
        void main() { b = X(interpolateAtOffset(a, vec2(0.25)), a); }"""
        self.expect(None, source % "flat", "frag")
        self.expect("", source % "smooth", "frag")

    def test_quantizing_may_round_either_way(self):
        source = """layout(location = 0) out float b;
        void main() { b = X(0.3, %s); }"""
        quantize = (r"OpStore %b (\S+)", r"%q = OpQuantizeToF16 %float \1\nOpStore %b %q")
        for folded, rule in ("0.2998046875", None), ("0.300048828125", None), ("0.31", ""):
            before, after = (self.compile(source % folded, "frag", side) for side in "ab")
            self.judge(rule, re.sub(*quantize, before), after)
