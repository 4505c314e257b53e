"""`assay test`: file tests, and findings' folders."""

import json
import shutil

from support import LOAD, SOURCE, SUBTRACT, CommandTest

HALVE = """
         OpCapability Shader
         OpCapability Linkage
         OpMemoryModel Logical GLSL450
         OpDecorate %halve LinkageAttributes "halve" Export
  %int = OpTypeInt 32 1
  %sig = OpTypeFunction %int %int
  %two = OpConstant %int 2
%halve = OpFunction %int None %sig
    %x = OpFunctionParameter %int
%entry = OpLabel
    %q = OpSDiv %int %x %two
         OpReturnValue %q
         OpFunctionEnd
"""


class FileTests(CommandTest):
    def replay(self, lines, *argv, module=HALVE, status=0):
        self.write("t.spvasm", lines + "\n" + module)
        done = self.assay("test", *LOAD, *argv, "t.spvasm", status=status)
        return done.out + done.err

    def test_expectations_that_hold(self):
        lines = ("; passes: strip-debug --harmless\n; run: %halve(-7) == -3\n"
                 "; check: %x = OpFunctionParameter\n;\tcheck:  OpSDiv  %int\n; check-not: OpShift")
        self.replay(lines)
        self.replay("\ufeff" + lines.replace("\n", "\r\n") + "\r",
                    module=HALVE.replace("\n", "\r\n"))

    def test_expectations_that_fail(self):
        for lines, message in [
            ("; run: %halve(-7) == -4", "line 1: run: %halve(-7) == -4: the input gives -3"),
            ("; run: %double(1) == 2", "no such function"),
            ("; check: OpUDiv", "lacks it"),
            ("; passes:\n; check: OpSDiv\n; check: OpLabel",
             "line 3: check: OpLabel: the output has it only"),
            ("; check-not: OpLabel", "has it"),
            ("; expect: finding", "no difference was found"),
            ("; error: anything", "nothing was refused"),
        ]:
            with self.subTest(lines):
                self.assertIn(message, self.replay(lines, status=1))

    def test_malformed_lines(self):
        for lines in ("; passes: polish", "; run: halve", "; run: %halve(1, 2) == 0", "; check:",
                      "; run: %halve(0.5) == 0", "; expect: luck", "; input: 3"):
            with self.subTest(lines):
                self.assertIn("t.spvasm: line 1: ", self.replay(lines, status=2))

    def test_the_oracle_always_runs(self):
        self.replay("; passes: drop-store", module=SUBTRACT, status=1)
        self.replay("; passes: drop-store", "--update", module=SUBTRACT, status=1)
        self.replay("; passes: drop-store\n; expect: finding", module=SUBTRACT)

    def test_refusals_and_skips(self):
        self.replay("; passes: polish\n; error: unknown flag")
        self.assertIn("skipped", self.replay("; needs: OpFromTheFuture\nOpFromTheFuture"))
        self.replay("; needs: OpSDiv\n; check: OpUDiv", status=1)

    def test_update(self):
        self.replay("; Why.\n; passes:\n; run: %halve(9) == 5\n; check: OpUDiv\n"
                    "; check-not: OpSDiv\n; expect: finding", "--update")
        text = self.read("t.spvasm").decode()
        self.assertTrue(text.startswith("; Why.\n; passes:\n; run: %halve(9) == 4\n; check: %h"))
        self.assertTrue(text.endswith("; check: OpFunctionEnd\n" + HALVE))
        self.assay("test", "t.spvasm")


class Findings(CommandTest):
    def setUp(self):
        super().setUp()
        done = self.assay("check", *LOAD, "--swap-operands", "--json", "--out", "o", "in.spvasm",
                          status=1)
        (self.folder / "in.spvasm").unlink()
        (self.folder / "all").mkdir()
        shutil.move(self.folder / json.loads(done.out)["results"][0]["folder"],
                    self.folder / "all/f")

    def test_replays_alone_until_it_is_fixed(self):
        self.assertIn("swap_difference", self.assay("test", *LOAD, "all", status=1).out)
        self.assay("equiv", "all/f/before.spvasm", "all/f/after.spvasm", status=1)
        self.assay("test", *LOAD, "--harmless", "all")

    def test_its_scripts_show_the_fault(self):
        self.assay("run", "all/f/before.amber")
        self.assay("run", "all/f/after.amber", status=1)

    def test_update_records_the_state(self):
        self.assay("test", *LOAD, "--update", "all/f")
        self.assay("test", *LOAD, "all/f")
        self.assertIn("is gone", self.assay("test", *LOAD, "--harmless", "all/f", status=1).out)
        self.assay("test", *LOAD, "--git-bisect", "all/f", status=1)

    def test_git_bisect(self):
        self.assay("test", *LOAD, "--git-bisect", "--harmless", "all/f")
        self.assay("test", "--git-bisect", "all/f", status=125)
        self.assay("test", "--git-bisect", "--load", "absent.so", "all/f", status=125)

    def test_promotion(self):
        self.assay("test", *LOAD, "--promote", "corpus/new", "all/f")
        self.assertIn(b"; expect: finding\n", self.read("corpus/new/f.spvasm"))
        self.assay("test", *LOAD, "corpus")
        self.assay("test", *LOAD, "--harmless", "--promote", "corpus/new", "all/f", status=2)

    def test_damage_is_named(self):
        original = self.read("all/f/finding.json")
        good = json.loads(original)
        inputs = {**good["finding"], "inputs": ["buffer(set=0) = soon"]}
        for field, value, message in [
            ("format", 99, "'format': version 99 needs a newer Assay"),
            ("passes", "-O", "'passes': must be a list of strings"),
            ("passes", ["--polish"], "'passes': unknown flag"),
            ("with", ["cp"], "'with'"),
            ("seed", None, "'seed'"),
            ("expect", "luck", "'expect'"),
            ("finding", inputs, "'finding.inputs'"),
        ]:
            with self.subTest(message):
                self.write("all/f/finding.json", json.dumps({**good, field: value}))
                error = self.assay("test", *LOAD, "all/f", status=2).err
                self.assertIn(f"all/f/finding.json: field {message}", error)
        self.write("all/f/finding.json", original[:60])
        self.assertIn("finding.json: line", self.assay("test", "all/f", status=2).err)
        self.write("all/f/finding.json", b"\xef\xbb\xbf" + original.replace(b"\n", b"\r\n"))
        self.assay("test", *LOAD, "all/f", status=1)
        self.write("all/f/before.spvasm", "OpBogus")
        self.assertIn("before.spvasm: line 1", self.assay("test", *LOAD, "all/f", status=2).err)


class StoredFindings(CommandTest):
    def test_format_1_still_replays(self):
        done = self.assay("test", *LOAD, SOURCE / "tests/cli/data/format-1", status=1)
        self.assertIn("swap_difference", done.out)

    def test_a_pair(self):
        self.write("after.spvasm", SUBTRACT.replace("OpISub", "OpIAdd"))
        self.assay("equiv", "in.spvasm", "after.spvasm", "--out", "o", status=1)
        self.assertIn("wrong result", self.assay("test", "o", status=1).out)
