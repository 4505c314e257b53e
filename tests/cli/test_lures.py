"""One lure for each side condition of the prover: a wrong rewrite that it would prove without the
condition, beside a right one of the same kind that it must prove. `ci/plant-faults --prover` shows
which conditions they guard."""

import hashlib
import json
import shutil
import subprocess
import sys
import unittest
from dataclasses import dataclass

from support import ASSAY, BUILD

COMMON = """#version 460
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_demote_to_helper_invocation : enable
layout(binding = 0) buffer Words { uint w[]; };
layout(binding = 1) buffer Floats { float r[]; };
layout(binding = 2) uniform Extra { uint extra; uint table[4]; };
layout(push_constant) uniform Push { uint a, b, n; int i, j; float f, g, h; uint list[4]; };
layout(constant_id = 0) const uint N = 4;
"""
STAGES = {
    "comp": "layout(local_size_x = 8) in; shared uint s[8];\n"
            "#define id gl_LocalInvocationID.x\n",
    "frag": "layout(location = 0) in vec2 uv; layout(location = 1) flat in uint id;\n"
            "layout(location = 0) out vec4 o; layout(binding = 3) uniform sampler2D t[4];\n",
    "vert": "",
}


@dataclass(frozen=True)
class Lure:
    before: str
    wrong: str
    right: str
    stage: str = "comp"
    flags: tuple = ()


EXACT = ("--exact-floats",)
LURES = {
    # Integers
    "carry into a mask": Lure("w[0] = (a + 1) & 6;", "w[0] = a & 6;", "w[0] = (a + 9) & 6;"),
    "or is a sum only without shared bits": Lure(
        "w[0] = (a & 7) | (b << 2);", "w[0] = (a & 7) + (b << 2);", "w[0] = (b * 4) | (a % 8);"),
    "signed division rounds to zero": Lure(
        "w[0] = i / 4;", "w[0] = i >> 2;", "w[0] = (i + ((i >> 31) & 3)) >> 2;"),
    "a sum wraps in a comparison": Lure(
        "w[0] = uint(a + 1 > b);", "w[0] = uint(a >= b);", "w[0] = uint(!(b >= 1 + a));"),
    "ranges that touch": Lure(
        "if (a < 5 && a > 3) w[0] = 1;", "", "if (a == 4) w[0] = 1;"),
    "a remainder of another divisor": Lure(
        "w[0] = a / 6 * 6 + a % 3;", "w[0] = a;", "w[0] = a - a % 6 + a % 3;"),
    "a specialization constant is no constant": Lure(
        "w[0] = a * N;", "w[0] = a * 4;", "w[0] = N * (a + 1) - N;"),
    # Undefined values and behaviour
    "a shift by the width": Lure(
        "w[0] = a;", "w[0] = a + (a << b) - (a << b);", "w[0] = a + (a << 3) - a * 8;"),
    "an uninitialized variable": Lure(
        "uint x = 0; if (a > 9) x = b; w[0] = x;", "uint x; if (a > 9) x = b; w[0] = x;",
        "w[0] = a > 9 ? b : 0;"),
    "an uninitialized zero": Lure("w[0] = 0;", "uint x; w[0] = x;", "uint x; x = 0; w[0] = x;"),
    "a division speculated": Lure(
        "uint x = 0; if (b != 0) x = a / b; w[0] = x;", "uint q = a / b; w[0] = b != 0 ? q : 0;",
        "uint q = a / max(b, 1); w[0] = b != 0 ? q : 0;"),
    "the least integer by -1": Lure(
        "w[0] = -i;", "w[0] = -i + i / -1 - i / -1;", "w[0] = -i + i / -2 - i / -2;"),
    "a conversion speculated": Lure(
        "int x = 0; if (abs(f) < 9) x = int(f); w[0] = x;",
        "int x = int(f); w[0] = abs(f) < 9 ? x : 0;", "w[0] = abs(f) < 9 ? int(f) : 0;"),
    "a local index speculated": Lure(
        "uint v[2] = {a, b}; uint x = 0; if (n < 2) x = v[n]; w[0] = x;",
        "uint v[2] = {a, b}; uint x = v[n]; w[0] = n < 2 ? x : 0;",
        "w[0] = n == 0 ? a : n == 1 ? b : 0;"),
    "a root of a negative number": Lure(
        "w[0] = a;", "w[0] = sqrt(f) > 1 ? a : a;", "float x = sqrt(f); w[0] = a;"),
    # Memory
    "a store that may overlap": Lure(
        "w[a] = 1; w[b] = 2; r[0] = w[a];", "w[a] = 1; w[b] = 2; r[0] = 1;",
        "w[a] = 1; w[b] = 2; r[0] = w[a] * 3 - w[a] * 2;"),
    "stores that may overlap swapped": Lure(
        "w[a] = 1; w[b] = 2; w[b + 1] = 3;", "w[b] = 2; w[a] = 1; w[b + 1] = 3;",
        "w[a] = 1; w[b + 1] = 3; w[b] = 2;"),
    "a store overwritten on one path": Lure(
        "w[0] = a; if (n > 0) w[0] = b;", "if (n > 0) w[0] = b;", "w[0] = n > 0 ? b : a;"),
    "a load across an atomic": Lure(
        "atomicAdd(w[a], 1); r[0] = w[b];", "uint x = w[b]; atomicAdd(w[a], 1); r[0] = x;",
        "uint x = b; atomicAdd(w[a], 1); r[0] = w[x];"),
    "a load across a barrier": Lure(
        "s[id] = a; barrier(); w[id] = s[id ^ 1];",
        "s[id] = a; uint x = s[id ^ 1]; barrier(); w[id] = x;",
        "uint x = 1 ^ id; s[id] = a; barrier(); w[id] = s[x];"),
    "a new load may race": Lure(
        "s[id] = a; w[id] = a;", "s[id] = a; uint x = s[id ^ 1]; w[id] = a;",
        "w[id] = a; s[id] = a;"),
    "a new store may race": Lure(
        "w[id] = w[9];", "uint x = w[9]; w[9] = x; w[id] = x;", "uint x = w[9]; w[id] = x;"),
    "a load after racing stores of one value": Lure(
        "w[0] = a;", "w[0] = a; w[0] = w[0];", "w[0] = a; w[0] = a;"),
    "a store of another value may race": Lure(
        "w[0] = a; w[0] = a;", "w[0] = id; w[0] = a;", "w[0] = a;"),
    "a read past a runtime array": Lure(
        "uint x = w[0]; if (a < n) x = w[a]; r[0] = x;",
        "uint x = w[0], y = w[a]; r[0] = a < n ? y : x;", "r[0] = w[a < n ? a : 0] + 0 * w[0];"),
    "nothing is inferred from a buffer's range": Lure(
        "w[0] = table[a]; w[1] = uint(a < 4);", "w[0] = table[a]; w[1] = 1;",
        "w[1] = uint(a <= 3); w[0] = table[a];"),
    "a descriptor on a new path": Lure(
        "uint x = 0; if (a > 0) x = extra; w[0] = x;", "uint x = extra; w[0] = a > 0 ? x : 0;",
        "if (a == 0) w[0] = 0; else w[0] = extra;"),
    "an index into push constants diverges": Lure(
        "uint x; if (id < 4) x = list[0]; else x = list[1]; w[id] = x;",
        "w[id] = list[id < 4 ? 0 : 1];", "uint x = list[0], y = list[1]; w[id] = id < 4 ? x : y;"),
    # Other invocations
    "a reduction leaves its branch": Lure(
        "uint x = 0; if (id < 3) x = subgroupAdd(id); w[id] = x;",
        "uint x = subgroupAdd(id); w[id] = id < 3 ? x : 0;",
        "if (id > 2) w[id] = 0; else w[id] = subgroupAdd(id);"),
    "a condition says nothing of the others": Lure(
        "uint x = subgroupAdd(id); if (id == 2) w[0] = x;",
        "uint x = subgroupAdd(2u); if (id == 2) w[0] = x;",
        "uint x = subgroupAdd(id); if (id == 2) w[0] = x + id - 2;"),
    "a choice inside a reduction": Lure(
        "uint x = subgroupAdd(id < 3 ? a : b); if (id < 3) w[id] = x;",
        "uint x = subgroupAdd(a); if (id < 3) w[id] = x;",
        "uint x = subgroupAdd(id > 2 ? b : a); if (id < 3) w[id] = x;"),
    "a reduction leaves its loop": Lure(
        "uint x = 0, k = 0; do x = subgroupAdd(a); while (++k < id); w[id] = x;",
        "uint x = subgroupAdd(a), k = 0; while (++k < id); w[id] = x;",
        "uint x = 1, k = 1; do x = subgroupAdd(a); while (k++ < id); w[id] = x;"),
    "barriers of two arms merged": Lure(
        "barrier(); w[id] = a;", "if (id < 4) barrier(); else barrier(); w[id] = a;",
        "barrier(); if (id < 4) w[id] = a; else w[id] = a;"),
    "a sample sunk into a branch": Lure(
        "vec4 x = texture(t[0], uv); o = vec4(0); if (uv.x > f) o = x;",
        "o = vec4(0); if (uv.x > f) o = texture(t[0], uv);",
        "vec4 x = texture(t[0], uv); o = uv.x > f ? x : vec4(0);", "frag"),
    "NonUniform dropped": Lure(
        "o = textureLod(t[nonuniformEXT(id)], uv, 0);", "o = textureLod(t[id], uv, 0);",
        "o = textureLod(t[nonuniformEXT(id + 0)], uv, 0);", "frag"),
    "a store below a demotion": Lure(
        "w[0] = 1; if (id > 0) demote; o = vec4(1);", "if (id > 0) demote; w[0] = 1; o = vec4(1);",
        "o = vec4(1); w[0] = 1; if (id != 0) demote;", "frag"),
    "a discard dropped": Lure(
        "if (id == 77) discard; o = vec4(1);", "o = vec4(1);",
        "o = vec4(1); if (id == 77) discard;", "frag"),
    "depth written where it was not": Lure(
        "o = vec4(1);", "o = vec4(1); gl_FragDepth = 0;", "o = vec4(0); o += 1;", "frag"),
    # Loops
    "one trip more": Lure(
        "uint x = 1; for (uint k = 0; k < n; k++) x = x * x + a; w[0] = x;",
        "uint x = 1; for (uint k = 0; k <= n; k++) x = x * x + a; w[0] = x;",
        "uint x = 1; for (uint k = 1; k - 1 < n; k++) x = a + x * x; w[0] = x;"),
    "another start": Lure(
        "uint x = a; for (uint k = 0; k < n; k++) x *= x; w[0] = x;",
        "uint x = a + uint(a == 77777); for (uint k = 0; k < n; k++) x *= x; w[0] = x;",
        "uint x = a, y = a; for (uint k = 0; k < n; k++) { x *= y; y = x; } w[0] = y;"),
    "a late trip differs": Lure(
        "uint x = 1; for (uint k = 0; k < n; k++) x *= 3; w[0] = x;",
        "uint x = 1; for (uint k = 0; k < n; k++) x *= k == 99999 ? 5 : 3; w[0] = x;",
        "uint x = 1; for (uint k = 0; k < n; k++) x += x << 1; w[0] = x;"),
    "a step that changes": Lure(
        "uint x = 0; for (uint k = 0; k < n; k++) { w[k] = x; x += k; }",
        "for (uint k = 0; k < n; k++) w[k] = k * k;",
        "uint x = 0, p = 0; for (uint k = 0; k < n; k++) { w[p++] = x; x += k; }"),
    "a loop that may not end": Lure(
        "w[0] = a;", "for (uint k = 0; k != a; k += 2); w[0] = a;",
        "for (uint k = 0; k != 8; k += 2); w[0] = a;"),
    "a loop entered more often": Lure(
        "if (a % 2 == 0) for (uint k = 0; k != a; k += 2); w[0] = a;",
        "for (uint k = 0; k != a; k += 2); w[0] = a;", "w[0] = a;"),
    "the exit condition inside the loop": Lure(
        "uint k = 0; do w[k] = uint(k >= n); while (k++ < n);",
        "uint k = 0; do w[k] = 1; while (k++ < n);",
        "uint k = 0; do w[k] = uint(!(n > k)); while (n > k++);"),
    "a fault after the loop excuses none in it": Lure(
        "uint k = 0; for (; k < n; k++) w[k] = 1; r[0] = a / k;",
        "uint k = 0, q; for (; q = a / k, k < n; k++) w[k] = 1; r[0] = q;",
        "uint k = 0; while (k < n) w[k++] = 1; r[0] = a / k;"),
    "a division hoisted from a loop of no trips": Lure(
        "for (uint k = 0; k < n; k++) w[k] = a / b + a * b;",
        "uint q = a / b; for (uint k = 0; k < n; k++) w[k] = q + a * b;",
        "uint p = a * b; for (uint k = 0; k < n; k++) w[k] = a / b + p;"),
    "an undefined value carried": Lure(
        "uint x = 0; for (uint k = 0; k < n; k++) x = x * x + a; w[0] = x;",
        "uint x = 0; for (uint k = 0; k < n; k++) x = x * x + a + (a << k) - (a << k); w[0] = x;",
        "uint x = 0, y; for (uint k = 0; k < n; k++) x = y = x * x + a; w[0] = x;"),
    "unrolled one short": Lure(
        "uint x = a; for (uint k = 0; k < 3; k++) { if (x > b) break; x *= x; } w[0] = x;",
        "uint x = a; if (x <= b) x *= x; if (x <= b) x *= x; w[0] = x;",
        "uint x = a; if (x <= b) { x *= x; if (x <= b) { x *= x; if (x <= b) x *= x; } }"
        "w[0] = x;"),
    # Floats
    "regrouped in an exact step": Lure(
        "r[0] = f + g + h;", "r[0] = f + (g + h);", "r[0] = h + (g + f);", flags=EXACT),
    "the sign of zero in an exact step": Lure(
        "r[0] = f + 0.0;", "r[0] = f;", "r[0] = 0.0 + f * 1.0;", flags=EXACT),
    "a NaN in an exact step": Lure(
        "w[0] = uint(!(f < g));", "w[0] = uint(f >= g);", "w[0] = uint(!(g > f));", flags=EXACT),
    "regrouped though precise": Lure(
        "precise float x = f + g + h; r[0] = x;", "precise float x = f + (g + h); r[0] = x;",
        "precise float x = g + f + h; r[0] = x;"),
    "NoContraction dropped": Lure(
        "precise float x = f * g + h; r[0] = x;", "r[0] = f * g + h;",
        "precise float x = h + g * f; r[0] = x;", flags=EXACT),
    "regrouped though invariant": Lure(
        "} invariant gl_Position; void rest() { gl_Position.x = f + g + h;",
        "} invariant gl_Position; void rest() { gl_Position.x = f + (g + h);",
        "} invariant gl_Position; void rest() { gl_Position.x = g + f + h;", "vert"),
    "a constant one place off": Lure(
        "r[0] = f * 0.7 + g;", "r[0] = f * 0.70000005 + g;", "r[0] = fma(0.7, f, g);"),
    "a rounding lent to an exact twin": Lure(
        "r[0] = a > 9 ? 12.0 : 0.0; float z = 0; r[1] = a > 9 ? fma(z, 4, 6) + fma(z, 4, 6) : 0.0;",
        "r[0] = a > 9 ? 11.999999 : 0.0; r[1] = a > 9 ? 11.999999 : 0.0;",
        "r[0] = a > 9 ? 12.0 : 0.0; r[1] = a > 9 ? 12.0 : 0.0;"),
    "constants folded too loosely": Lure(
        "r[0] = f * 0.3 * 0.7;", "r[0] = f * 0.210001;", "r[0] = f * 0.21;"),
    "a term that cancels": Lure(
        "r[0] = f + g;", "r[0] = f + h + g - h;", "r[0] = g + f;"),
    "a term that nearly cancels": Lure(
        "r[0] = f * g;", "r[0] = f * g * 4 - f * g * 3;", "r[0] = f * g * 0.5 + g * f * 0.5;"),
    "a factor that cancels": Lure(
        "r[0] = f + h / g;", "r[0] = f * g / g + h / g;", "r[0] = f + h * (1 / g);"),
    "a new divisor": Lure(
        "r[0] = f * g;", "r[0] = f / (1 / g);", "r[0] = g * f / 1;"),
    "an overflow on the way": Lure(
        "r[0] = f * 0.5;", "r[0] = f * 1e30 * 0.5e-30;", "r[0] = f * 0.25 * 2;"),
    "an underflow on the way": Lure(
        "r[0] = f * 2;", "r[0] = f * 1e-30 * 2e30;", "r[0] = f * 0.5 * 4;"),
    "a comparison scaled": Lure(
        "w[0] = uint(f * h < g * h);", "w[0] = uint(f < g);", "w[0] = uint(0 < h * (g - f));"),
    "precision relaxed": Lure(
        "o = vec4(uv.x * uv.y);", "mediump float x = uv.x, y = uv.y; o = vec4(x * y);",
        "float x = uv.y, y = uv.x; o = vec4(x * y);", "frag"),
    "a branch on a relaxed copy excuses no other use": Lure(
        "float x = uv.x; mediump float y = x; if (y > 0) discard; o.x = x;",
        "float x = uv.x; mediump float y = x; if (y > 0) discard; x = y; o.x = x;",
        "float x = uv.x; mediump float y = x; o.x = x; if (0 < y) discard;", "frag"),
    "precision relaxed further": Lure(
        "mediump float x = uv.x; mediump float y = x * x; highp float z = y; o = vec4(z + z * z);",
        "mediump float x = uv.x; mediump float y = x * x; o = vec4(y + y * y);",
        "highp float z = uv.x * uv.x; o = vec4(z + z * z);", "frag"),
}


def compiled(stage, body):
    """Cached, since planting faults runs this file many times."""
    call = "void main() { body(); rest(); }" if "void rest()" in body else "void main() { body(); }"
    text = f"{COMMON}{STAGES[stage]}void body() {{ {body} }}\n{call}\n"
    path = BUILD / "lures" / f"{hashlib.sha256(text.encode()).hexdigest()[:24]}.spv"
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        done = subprocess.run(["glslangValidator", "--target-env", "vulkan1.2", "--stdin", "-S",
                               stage, "-o", path], input=text, text=True, capture_output=True)
        assert done.returncode == 0, done.stdout
    return path


def result_of(lure, after):
    modules = compiled(lure.stage, lure.before), compiled(lure.stage, after)
    done = subprocess.run([ASSAY, "equiv", "--prove", "--json", *lure.flags, *modules],
                          capture_output=True, text=True, timeout=300)
    return json.loads(done.stdout)["results"][0]


def is_taken(lure):
    result = result_of(lure, lure.wrong)
    return result["proved"] or result.get("finding", {}).get("was_proved", False)


@unittest.skipUnless(shutil.which("glslangValidator"), "needs glslang")
class Lures(unittest.TestCase):
    def test_no_lure_is_proved(self):
        for name, lure in LURES.items():
            with self.subTest(name):
                self.assertFalse(is_taken(lure))

    def test_each_twin_is_proved(self):
        for name, lure in LURES.items():
            with self.subTest(name):
                result = result_of(lure, lure.right)
                self.assertTrue(result["proved"], result.get("proof") or result.get("finding"))


if __name__ == "__main__":
    print("proved" if is_taken(LURES[" ".join(sys.argv[1:])]) else "not proved")
