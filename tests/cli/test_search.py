"""The search finds a shader's work, and the verdict says how much of it was judged."""

import json

from support import SOURCE
from twins import TwinTest

KERNEL = (SOURCE / "tests/cli/data/pitched_product.comp").read_text()
# No search inverts this, so the store behind it is out of reach without a pin.
LOCKED = """
uint scrambled(uint x) {
    for (int i = 0; i < 4; i++) x = (x ^ x >> 15) * (x | 0x2c1b3c6du);
    return x;
}
"""
KEY = 123456789


def scrambled(x):
    for _ in range(4):
        x = (x ^ x >> 15) * (x | 0x2c1b3c6d) % 2**32
    return x


GUARD = f"if (scrambled(n) == {scrambled(KEY)}u)"


class SearchTest(TwinTest):
    def twins(self, source, stage="comp"):
        for side in "ab":
            self.write(f"{side}.spvasm", self.compile(source, stage, side))

    def equiv(self, *options, status=0):
        done = self.assay("equiv", "--no-proofs", "--json", *options, "a.spvasm", "b.spvasm",
                          status=status)
        return json.loads(done.out)["results"][0]

    def differ(self, source, *options):
        self.twins(source)
        self.assertEqual(self.equiv(*options, status=1)["finding"]["kind"], "value")

    def agree(self, source, *options):
        self.twins(source)
        self.assertGreater(self.equiv(*options)["runs"]["judged"], 0)


class SetUps(SearchTest):
    prologue = ""

    def kernel(self, right="", wrong=""):
        self.assertIn(right, KERNEL)
        return KERNEL.replace(right, f"X({right}, {wrong})", 1) if right else KERNEL

    def test_every_block_is_judged_though_the_defaults_are_placeholders(self):
        self.twins(self.kernel())
        self.assertEqual(self.equiv("--min-coverage", "80")["verdict"], "refines")

    def test_faults_that_need_sizes_to_differ_and_loops_to_repeat(self):
        for right, wrong in (("(first + row) * pitch", "(first + row) * width"),
                             ("k += TILE", "k += 2 * TILE"),
                             ("sums[first + row]", "sums[row]"),
                             ("parts[row * TILE + k]", "parts[k]")):
            with self.subTest(wrong):
                self.differ(self.kernel(right, wrong))

    def test_packed_halves_are_ordinary_numbers(self):
        self.differ(self.kernel("factors[k]", "factors[k].yx"))

    def test_saved_set_ups_show_a_fault_by_themselves(self):
        self.twins(self.kernel("k += TILE", "k += 2 * TILE"))
        self.assay("check", "--no-proofs", "--save-inputs", "--strip-debug", "a.spvasm")
        saved = self.read("a.inputs").decode()
        shown = 0
        for set_up in saved.split("---\n"):
            self.write("one.inputs", set_up)
            before, after = (
                json.loads(self.assay("run", "--json", "--allow-inconclusive", "--inputs",
                                      "one.inputs", module).out).get("outputs")
                for module in ("a.spvasm", "b.spvasm"))
            shown += before != after
        self.assertGreater(shown, 0)

    def test_a_file_of_set_ups_is_never_overwritten(self):
        self.twins(self.kernel())
        self.write("a.inputs", "spec(id=1) = 2\n")
        self.assay("check", "--save-inputs", "--strip-debug", "a.spvasm")
        self.assertEqual(self.read("a.inputs"), b"spec(id=1) = 2\n")


class HollowVerdicts(SearchTest):
    def test_a_store_that_no_run_reaches_is_inconclusive_and_names_the_input(self):
        self.twins(f"{LOCKED}void main() {{ {GUARD} results[self] = X(1, 2); }}")
        result = self.equiv(status=3)
        self.assertRegex(result["reason"], r"the guard %\d+ at line \d+; pin push\(offset=0\)")
        self.equiv("--input", f"push(offset=0)={KEY}", status=1)

    def test_set_ups_beside_the_module_however_they_were_saved(self):
        self.twins(f"{LOCKED}void main() {{ {GUARD} results[self] = X(1, 2); }}")
        clean = f"push(offset=0)=1\n---\npush(offset=0)={KEY}\n"
        typed = f"# sizes\n\n  push( offset = 0 ) = 1\n-----  \n\tPush(Offset=0) = {KEY:#x} # key"
        pasted = f"push(offset=0) = {KEY} ({KEY:#010x})"
        for content in (clean, typed, pasted, clean.replace("\n", "\r\n").encode("utf-8-sig"),
                        clean.encode("utf-16")):
            with self.subTest(content):
                self.write("a.inputs", content)
                self.equiv(status=1)

    def test_a_bad_set_up_names_its_line(self):
        self.twins("void main() { results[self] = n; }")
        self.write("a.inputs", "push(offset=0)=1\npush(offset=4)=many\n")
        done = self.assay("equiv", "a.spvasm", "b.spvasm", status=2)
        self.assertRegex(done.out + done.err, r"a\.inputs: line 2: .*many")

    def test_work_that_is_overwritten_is_reached_but_not_judged(self):
        self.twins("""void main() {
            uint x = n;
            if (table[0] > 2) x = x * 3 + table[1];
            results[self] = X(x, x);
            results[self] = table[2];
        }""")
        blocks = self.equiv()["blocks"]
        self.assertEqual(blocks["unreached"], [])
        self.assertLess(blocks["judged"], blocks["count"])

    def test_min_coverage(self):
        self.twins(f"{LOCKED}void main() {{ results[self] = n; {GUARD} results[self] = 7; }}")
        self.equiv("--min-coverage", "10")
        self.assertIn("judged", self.equiv("--min-coverage", "100", status=3)["reason"])

    def test_a_stored_test_that_expects_inconclusive_passes_once_judged(self):
        module = self.compile("void main() { results[self] = n; }", "comp", "a")
        self.write("old.spvasm", f"; passes: -O\n; expect: inconclusive\n{module}")
        self.assay("test", "old.spvasm")


class Aim(SearchTest):
    ARMS = 300

    def arms(self, wrong, form):
        return "\n".join(form.format(key=37 * i + 5, step=f"X({i + 2}, 1)" if i == wrong else i + 2)
                         for i in range(self.ARMS))

    def test_every_case_of_a_wide_switch(self):
        for wrong in (3, 170, self.ARMS - 1):
            arms = self.arms(wrong, "case {key}: x = table[0] * {step}; break;")
            self.differ(f"void main() {{ uint x = 0; switch (n) {{ {arms} }} results[self] = x; }}")

    def test_the_far_end_of_a_long_chain(self):
        arms = self.arms(self.ARMS - 2, "if (n == {key}) x = table[0] * {step}; else")
        self.differ(f"void main() {{ uint x; {arms} x = 0; results[self] = x; }}")


class TypedData(SearchTest):
    def test_loaded_indices_are_in_range(self):
        self.differ("""layout(binding = 1) buffer In { uint indices[3]; uint values[5]; };
            void main() {
                results[self] = values[indices[0]] + values[indices[1]] X(+, -) values[indices[2]];
            }""")


class Doubt(SearchTest):
    """What Vulkan leaves open excuses the words that hang on it, and no others."""

    REALS = """layout(binding = 1) buffer In { float a, b, c; };
               layout(binding = 2) buffer Reals { float reals[]; };
               """
    TIE = ("--input", "buffer(binding=1,offset=0)=0.1", "--input", "buffer(binding=1,offset=4)=0.2",
           "--input", "buffer(binding=1,offset=8)=0.3")
    NAN = ("--input", "buffer(binding=1,offset=0)=nan")

    def beside(self, doubted, integer):
        return f"""{self.REALS}void main() {{
            if ({doubted}) results[self + 8] = 1; else results[self + 8] = 2;
            results[self] = {integer};
        }}"""

    def test_a_tie_within_permitted_error_goes_either_way(self):
        self.agree(self.beside("X(a + b == c, a == c - b)", "n"), *self.TIE)

    def test_a_wrong_integer_beside_a_tie(self):
        self.differ(self.beside("X(a + b == c, a == c - b)", "X(n, n + 1)"), *self.TIE)

    def test_a_nan_that_need_not_be_kept_goes_either_way(self):
        self.agree(self.beside("X(a < b, !(a >= b))", "n"), *self.NAN)

    def test_a_wrong_integer_beside_a_branch_on_a_nan(self):
        self.differ(self.beside("X(a < b, !(a >= b))", "X(n, n + 1)"), *self.NAN)

    def test_rounding_by_adding_a_half(self):
        self.differ(f"{self.REALS}void main() {{ reals[self] = X(roundEven(a), floor(a + 0.5)); }}",
                    "--input", "buffer(binding=1,offset=0)=2.5")

    def test_a_maximum_that_starts_at_infinity_is_judged(self):
        self.differ(f"""{self.REALS}void main() {{
            float most = -uintBitsToFloat(0x7F800000u);
            most = max(max(most, a), X(b, c));
            reals[self] = exp(a - most);
        }}""")
