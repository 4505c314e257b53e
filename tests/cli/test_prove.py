"""What the commands say of proofs, and the solver's counterexamples."""

import json
import os
import shutil
import unittest
from xml.etree import ElementTree

from support import CommandTest
from test_lures import compiled

STIR = "uint h = (a ^ a >> 15) * 0x2C1B3C6Du; h ^= h >> 12;"


@unittest.skipUnless(shutil.which("glslangValidator"), "needs glslang")
class Proofs(CommandTest):
    def equiv(self, before, after, *flags, **options):
        return self.assay("equiv", *flags, compiled("comp", before), compiled("comp", after),
                          **options)

    def test_every_report_says_proved(self):
        self.assertIn("in.spvasm: proved; ", self.assay("check", "in.spvasm").out)
        done = self.assay("check", "--json", "--junit=r.xml", "--html=r.html", "in.spvasm")
        result = json.loads(done.out)["results"][0]
        self.assertEqual((result["verdict"], result["proved"]), ("refines", True))
        self.assertTrue(result["steps"] and all(step["proved"] for step in result["steps"]))
        self.assertGreater(result["runs"]["judged"], 0)
        self.assertEqual(ElementTree.fromstring(self.read("r.xml"))[0][0][0].text, "proved")
        self.assertIn(b"(proved)", self.read("r.html"))

    def test_floats_are_said_to_be_equal_as_reals(self):
        done = self.equiv("r[0] = f * g + f * h;", "r[0] = f * (g + h);")
        self.assertIn("proved, with floats equal as real expressions", done.out)

    def test_runs_alone_claim_no_proof(self):
        for flag in "--no-proofs", "--robust":
            self.assertIn("no difference on", self.assay("check", flag, "in.spvasm").out)

    def test_the_solver_is_asked_only_under_prove(self):
        pair = "w[0] = (a & b) + (a | b);", "w[0] = a + b;"
        self.assertRegex(self.equiv(*pair).out, r"no difference on.*\n  proof    not proved: ")
        self.assertIn(": proved; ", self.equiv(*pair, "--prove").out)

    def test_what_is_not_proved_is_inconclusive_under_prove(self):
        pair = "atomicAdd(w[0], a); atomicAdd(w[0], b);", "atomicAdd(w[0], a + b);"
        self.equiv(*pair)
        self.assertIn("not proved", self.equiv(*pair, "--prove", status=3).out)

    def test_the_solver_finds_a_needle(self):
        pair = (f"{STIR} w[0] = bitCount(h ^ 0x5EED1234u);",
                f"{STIR} w[0] = bitCount(h ^ 0x5EED1234u) & 31;")
        self.assertIn("wrong result", self.equiv(*pair, "--prove", status=1).out)

    def test_without_the_library_only_prove_fails(self):
        environment = {**os.environ, "ASSAY_Z3": str(self.folder / "absent.so")}
        done = self.assay("check", "--prove", "in.spvasm", status=2, env=environment)
        self.assertIn("libz3-dev", done.err)
        self.assertIn("proved", self.assay("check", "in.spvasm", env=environment).out)
