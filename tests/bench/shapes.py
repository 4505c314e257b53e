"""Large shaders aimed at what the memory, loop and inlining passes could make quadratic."""

import subprocess

TEMPLATE = """#version 450
layout(local_size_x = 64) in;
layout(std430, binding = 0) buffer Data { uint words[]; };
%s
void main() {
uint id = gl_GlobalInvocationID.x * 65536u, a = words[id], b = words[id + 1u];
%s
words[id] = a ^ b;
}
"""


def each(n, line):
    return "".join(line(i) + "\n" for i in range(n))


def stores(n):
    """Stores to one buffer, each read back at the end."""
    return "", (each(n, lambda i: f"words[id + {i + 2}u] = a * {2 * i + 3}u;")
                + each(n, lambda i: f"b = b * 31u + words[id + {i + 2}u];"))


def calls(n):
    """A chain of calls, n deep."""
    chain = each(n, lambda i: f"uint f{i + 1}(uint x) {{ return f{i}(x ^ x >> 3u) * 5u; }}")
    return "uint f0(uint x) { return x; }\n" + chain, f"a = f{n}(a);"


def breaks(n):
    """One loop with n breaks."""
    exits = each(n, lambda i: f"a = a * 33u + b; if (a == {i}u) break;")
    return "", f"for (uint i = 0u; i < (b & 3u); i++) {{\n{exits}}}"


def privates(n):
    """Private variables, each written under a condition."""
    return (each(n, lambda i: f"uint p{i} = {i}u;"),
            each(n, lambda i: f"if (a > {i}u) p{i} += b;")
            + each(n, lambda i: f"b = b * 31u + p{i};"))


def invariants(n):
    """A chain of loop-invariant values, and a sum that could be regrouped."""
    body = each(n, lambda i: f"t = t * 3u ^ b; a += t + {i}u;")
    return "", f"for (uint i = 0u; i < (b & 3u); i++) {{ uint t = b;\n{body}}}"


def decided(n):
    """Branches that each become constant once the one before has."""
    steps = each(n, lambda i: f"if (k == {i}u) {{ k++; a = a * 33u + b; }} else k = words[id];")
    return "", "uint k = 0u;\n" + steps


def states(n):
    """An emulator's loop around a switch, with a local for every four states."""
    count = n // 4
    cases = each(n, lambda i: f"case {i}u: r{i % count} += r{(7 * i + 1) % count}; "
                              f"state = words[id + r{i % count} % 64u]; break;")
    return "", (each(count, lambda i: f"uint r{i} = a + {i}u;")
                + f"\nfor (uint state = b; state < {n}u;) switch (state) {{\n{cases}\n}}\n"
                + each(count, lambda i: f"a ^= r{i};"))


def arm(i):
    return f"a = (words[id + 2u] + {i + 3}u) * b - {i % 97 + 1}u;"


def cases(n):
    return "", "switch (a) {\n" + each(n, lambda i: f"case {37 * i + 11}u: {arm(i)} break;") + "}"


def chain(n):
    return "", each(n, lambda i: f"if (a == {3 * i + 1}u) {arm(i)} else") + "a = 0u;"


ARMS = {cases: 300, chain: 400}
SHAPES = {stores: 500, calls: 200, breaks: 500, privates: 400, invariants: 600, decided: 400,
          states: 800}


def write(shape, n, path):
    subprocess.run(["glslangValidator", "-V", "--target-env", "vulkan1.1", "--stdin", "-S", "comp",
                    "-o", path], input=TEMPLATE % shape(n), text=True, check=True,
                   stdout=subprocess.DEVNULL)
