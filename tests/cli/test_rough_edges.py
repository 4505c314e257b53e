"""Files and names as users really have them, and runs that would lose or hide something."""

import json
import os
import pty
import shlex
import subprocess

from support import ASSAY, LOAD, SUBTRACT, CommandTest
from test_lines import as_saved

WRONG = (*LOAD, "--swap-operands")


class Directives(CommandTest):
    def run_test(self, line, status):
        return self.assay("test", self.write("t.spvasm", f"{line}\n{SUBTRACT}"), status=status)

    def test_any_case_and_spacing_counts(self):
        for label in "; CHECK:", "; Check:", "; check :", ";; check:", "\t;check:", "; ; check\t:":
            self.run_test(f"{label} OpNope", 1)
            self.run_test(f"{label} OpStore", 0)
        for label in "; CHECK-NOT:", "; check_not:", "; Check not :":
            self.run_test(f"{label} OpStore", 1)
        self.assertIn("line 1", self.run_test("; Run: nonsense", 2).err)

    def test_a_near_miss_is_an_error(self):
        for label in ("check-next", "CHECK-DAG", "Check Next", "chek", "cehck", "checks",
                      "checknot", "pass", "runs", "expected", "run-fail", "need"):
            done = self.run_test(f"; {label}: OpStore", 2)
            self.assertIn(f"t.spvasm: line 1: '{label}:' is no directive", done.err)

    def test_prose_is_not(self):
        for label in "Note", "Checks", "check this", "width", "without", "See https", "running":
            self.run_test(f"; {label}: nothing", 0)

    def test_however_the_file_was_saved(self):
        for content in as_saved("; A comment\n; check: OpNope\n" + SUBTRACT):
            done = self.assay("test", self.write("t.spvasm", content), status=1)
            self.assertIn("line 2: check: OpNope", done.out)
            self.assay("test", "--update", "t.spvasm")
            self.assay("test", "t.spvasm")


class StoredCommands(CommandTest):
    def setUp(self):
        super().setUp()
        self.command = self.optimizer("open('ran', 'w').close()") + " {in} {out}"
        self.write("t.spvasm", f"; with: {self.command}\n{SUBTRACT}")
        self.ran = (self.folder / "ran").exists

    def on_a_terminal(self, answer, *options):
        ours, its = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, its)
        os.write(ours, answer)
        done = subprocess.run([ASSAY, "test", *options, "t.spvasm", "t.spvasm"], cwd=self.folder,
                              stdin=its, stderr=its, stdout=subprocess.PIPE, timeout=200)
        return done.returncode

    def test_a_script_is_told_and_goes_on(self):
        self.assertIn(self.command, self.assay("test", "--json", "t.spvasm").err)
        self.assertTrue(self.ran())

    def test_a_terminal_is_asked_once(self):
        self.assertEqual((self.on_a_terminal(b"\n"), self.ran()), (2, False))
        self.assertEqual((self.on_a_terminal(b"y\n"), self.ran()), (0, True))
        self.assertEqual(self.on_a_terminal(b"", "--run-commands"), 0)

    def test_no_commands(self):
        self.assertIn(self.command, self.assay("test", "--no-commands", "t.spvasm", status=2).err)
        self.assay("test", "--no-commands", "-O", "t.spvasm")
        self.assertFalse(self.ran())
        self.assay("check", "--with", "false {in} {out}", "--out", "out", "in.spvasm", status=1)
        self.assertIn("not run: false", self.assay("test", "--no-commands", "out", status=2).err)


class Names(CommandTest):
    def test_every_extension_of_a_module(self):
        for name in "a.spv", "b.SPV", "c.spirv", "d.SpvAsm", "e.txt":
            self.write(f"folder/{name}", self.binary())
        self.assertIn("4 modules: 4 with no difference", self.assay("check", "folder").out)

    def test_any_bytes_are_escaped_distinct_and_replayable(self):
        names = [b"a\xff", b"a\xfe", b"a\\xff", b"a\x1b[2J'%", b"a\nb", b"a\xc2\x9b",
                 "é".encode() * 40]
        module = SUBTRACT.replace("subtract.comp", "\x1b[2J").encode().replace(b'"main"', b'"\xff"')
        for name in names:
            self.write(f"folder/{os.fsdecode(name)}.spvasm", module)
            self.write(f"damaged/{os.fsdecode(name)}.spvasm", b"\x1b[2J\xff")
        done = self.assay("check", *WRONG, "folder", "damaged", "--junit=junit.xml", status=1)
        self.assertEqual(len(set(done.err.splitlines())), len(names))
        for printed in done.stdout, done.stderr, self.read("junit.xml"):
            self.assertTrue(printed.decode().replace("\n", "").isprintable(), printed)

        path = {**os.environ, "PATH": f"{ASSAY.parent}:{os.environ['PATH']}"}
        for out in [], ["--out=out"]:
            done = self.assay("check", "--json", *WRONG, *out, "folder", status=1)
            results = json.loads(done.stdout.decode())["results"]
            self.assertEqual(len({result["file"] for result in results}), len(names))
            for result in results:
                self.run_program("sh", "-c", result["replay"], status=1, env=path)
                if out:
                    self.assertEqual(shlex.split(result["replay"])[-1], result["folder"])


class Outputs(CommandTest):
    def test_no_finding_replaces_another(self):
        other = SUBTRACT.replace("Binding 0", "Binding 5")
        for command in ["check"], ["reduce", "-o", "small.spv"]:
            for module in SUBTRACT, other, SUBTRACT, other:
                self.assay(*command, *WRONG, "--out", command[0], self.write("in.spvasm", module),
                           status=int(command == ["check"]))
            self.assertEqual(len(list((self.folder / command[0] / "findings").iterdir())), 2)

    def test_a_report_with_no_place_fails_before_the_run(self):
        command = self.optimizer("open('ran', 'w').close()") + " {in} {out}"
        for argv in ["check", "in.spvasm"], ["test", "in.spvasm"], ["fuzz", "--runs=1", "--out=o"]:
            for report in "--html=missing/a.html", "--junit=missing/a.xml", "--html=.":
                self.assay(*argv, "--with", command, report, status=2)
        self.assertFalse((self.folder / "ran").exists())
        self.assay("check", "--out=new", "--html=new/report.html", "in.spvasm")

    def test_a_large_page_details_only_what_needs_a_look(self):
        self.write("sum.spvasm", SUBTRACT.replace("OpISub", "OpIAdd"))
        self.assay("check", *WRONG, "--html=page.html", "in.spvasm", *["sum.spvasm"] * 200,
                   status=1)
        page = self.read("page.html")
        self.assertEqual((page.count(b"Instructions by pass"), page.count(b"sum.spvasm")), (1, 200))
        self.assertLess(len(page), 30000)

    def test_amber_is_given_only_32_bit_specializations(self):
        for width, capability in (16, "Int16"), (64, "Int64"):
            module = (SUBTRACT.replace("OpMemoryModel", f"OpCapability {capability}\nOpMemoryModel")
                      .replace("OpDecorate %Data", "OpDecorate %odd SpecId 3\nOpDecorate %Data")
                      .replace("%main = ", f"%type = OpTypeInt {width} 1\n"
                               "%odd = OpSpecConstant %type 0\n%main = ")
                      .replace("%total = OpIAdd %int %difference %int_1",
                               "%factor = OpSConvert %int %odd\n"
                               "%total = OpIMul %int %difference %factor"))
            self.write("before.spvasm", module)
            self.write("after.spvasm", module.replace("%sum %square", "%square %sum"))
            done = self.assay("equiv", "--json", "--out=out", "--input=spec(id=3)=-3",
                              "before.spvasm", "after.spvasm", status=1)
            folder = json.loads(done.out)["results"][0]["folder"]
            self.assertNotIn(b"SPECIALIZE", self.read(f"{folder}/before.amber"))
            self.assay("run", f"{folder}/before.amber")
            self.assay("run", f"{folder}/after.amber", status=1)
