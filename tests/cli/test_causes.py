"""What a campaign says of its findings, and does with those that it already has."""

import json
import shutil
from xml.etree import ElementTree

from support import LOAD, SOURCE, CommandTest

WRONG = (*LOAD, "--swap-operands", "--size", 20)
SIGNATURE = "value-swap-operands-swap_difference"
# An optimizer with spirv-opt's flags, of whose three passes the second is wrong.
THREE_PASSES = """
passes = [name for flag in flags if flag != "--print-all"
          for name in (["first", "second", "third"] if flag == "-O" else [flag[2:]])]
for name in passes if "--print-all" in flags else ():
    print("; IR before pass", name)
at = 5
while at < len(words) and "second" in passes and not os.path.exists("mended"):
    words[at] -= 2 * (words[at] == 5 << 16 | 130)
    at += words[at] >> 16
"""


class Causes(CommandTest):
    def fuzz(self, *argv, out="out", **options):
        return json.loads(self.assay("fuzz", "--json", "--out", out, *argv, **options).out)

    def three_passes(self):
        command = self.optimizer(THREE_PASSES)
        tool = self.read("tool.py").decode()
        self.write("tool.py", tool.replace("*flags,", "if sys.argv[1:] == ['--version']:\n"
                                           "    sys.exit(print('Tool 1.2'))\n*flags,"))
        return command + " -O {in} {out}"

    def test_two_changes_of_the_interface_have_two_signatures(self):
        text = (SOURCE / "corpus/shaders/fractal.frag.spvasm").read_text()
        self.write("a.spvasm", text)
        signatures = set()
        for old, new in (("OriginUpperLeft", "OriginUpperLeft\nOpExecutionMode %main DepthLess"),
                         ("Location 0", "Location 5")):
            self.write("b.spvasm", text.replace(old, new))
            done = self.assay("equiv", "--json", "a.spvasm", "b.spvasm", status=1)
            report = json.loads(done.out)
            signatures.add(report.get("results", [report])[0]["finding"]["signature"])
        self.assertEqual(len(signatures), 2)
        self.assertFalse(any(character.isdigit() for character in "".join(signatures)))

    def test_another_optimizers_first_wrong_pass_is_blamed(self):
        done = self.assay("check", "--with", self.three_passes(), "--out", "out", "in.spvasm",
                          status=1)
        self.assertIn("wrong result after --second", done.out)
        folder, = (self.folder / "out/findings").iterdir()
        manifest = json.loads((folder / "finding.json").read_text())
        self.assertEqual(manifest["finding"]["signature"], "value-second-OpISub")
        self.assertEqual(manifest["versions"]["subject"], "Tool 1.2")
        report = (folder / "report.md").read_text()
        for part in "Tool 1.2", "before.spv after.spv", "OpFunctionEnd", "must stay the same":
            self.assertIn(part, report)

    def test_a_fault_that_two_passes_share_goes_to_the_first(self):
        # The first pass has the fault too, but only a reduced module is small enough to meet it.
        shared = THREE_PASSES.replace('"second" in passes', '("second" in passes or "first" in '
                                      'passes and len(words) < 300)')
        command = self.optimizer(shared) + " -O {in} {out}"
        found = self.fuzz("--with", command, "--size", 20, "--runs", 6, "-j1", status=1)["results"]
        self.assertEqual([result["signature"] for result in found], ["value-first-OpISub"])

    def test_a_pass_whose_name_is_no_flag_is_passed_over(self):
        command = self.optimizer('if "--first" in flags: sys.exit(1)' + THREE_PASSES)
        done = self.assay("check", "--with", command + " -O {in} {out}", "in.spvasm", status=1)
        self.assertIn("wrong result after --second", done.out)

    def test_a_campaign_blames_a_proved_step_that_breaks_a_rule(self):
        found = self.fuzz(*LOAD, "--drop-offsets", "-O", "--runs", 6, "--stage", "compute",
                          "--no-reduce", status=1)["results"]
        self.assertEqual({result["finding"]["pass"] for result in found}, {"drop-offsets"})

    def test_a_stored_finding_that_no_longer_shows_is_fixed(self):
        command = ("--with", self.three_passes(), "--size", 20)
        found = self.fuzz(*command, "--runs", 6, "-j1", "--no-reduce", status=1)["results"]
        manifest = json.loads(self.read(f"{found[0]['file']}/finding.json"))
        self.assertEqual(manifest["with"][-3:], ["--second", "{in}", "{out}"])
        self.write("mended", "")
        results = self.fuzz(*command, "--runs", 1, "--no-reduce")["results"]
        self.assertEqual([result["fixed"] for result in results], [True] * len(found))
        (self.folder / "mended").unlink()
        results = self.fuzz(*command, "--runs", 1, "--no-reduce", status=1)["results"]
        self.assertFalse(any(result["fixed"] for result in results))

    def test_a_stored_command_is_never_run(self):
        self.fuzz(*WRONG, "--runs", 12, "--no-reduce", status=1)
        path = f"out/findings/{SIGNATURE}/finding.json"
        manifest = json.loads(self.read(path))
        manifest["with"] = ["touch", "ran", "{in}", "{out}"]
        del manifest["versions"]["signature"]
        self.write(path, json.dumps(manifest))
        self.fuzz("--with", "cp {in} {out}", "--runs", 1, "--known", "out", out="other")
        self.fuzz("--with", "cp {in} {out}", "--runs", 1)
        self.assertFalse((self.folder / "ran").exists())

    def test_a_finding_under_an_older_signature_stays_known(self):
        self.fuzz(*WRONG, "--runs", 12, "--no-reduce", status=1)
        shutil.move(self.folder / "out/findings" / SIGNATURE, self.folder / "old")
        manifest = json.loads(self.read("old/finding.json"))
        manifest["finding"]["signature"] = "old"
        del manifest["versions"]["signature"]
        self.write("old/finding.json", json.dumps(manifest))
        results = self.fuzz(*WRONG, "--runs", 12, "--no-reduce", "--known", "old", out="new")
        self.assertEqual([result["known"] for result in results["results"]], [True])

    def test_a_pass_that_never_fires_is_no_success(self):
        idle = ("--strip-debug", "--disable", "debug-info", "--runs", 5)
        done = self.assay("fuzz", *idle, "--out", "out")
        self.assertIn("--strip-debug fired on 0 modules", done.out)
        self.assertIn("warning: --strip-debug changed no module", done.err)
        self.fuzz(*idle, "--require-fired", "--junit", "junit.xml", status=3)
        suite = ElementTree.fromstring(self.read("junit.xml"))[0]
        self.assertEqual((suite.get("tests"), suite.get("skipped")), ("1", "1"))
        busy = self.fuzz("--strip-debug", "--enable", "debug-info", "--runs", 5, "--require-fired")
        self.assertEqual(busy["fired"], {"--strip-debug": 5})

    def test_check_can_require_that_a_pass_fired(self):
        done = self.assay("check", "--wrap-opkill", "--require-fired", "in.spvasm", status=3)
        self.assertIn("--wrap-opkill changed no module", done.err)
        self.assay("check", "-O", "--require-fired", SOURCE / "corpus/shaders/sort.comp.spvasm")

    def test_features_that_set_off_the_pass_are_favoured(self):
        survey = self.fuzz("--strip-debug", "--size", 10, "--runs", 512)["fired"]["--strip-debug"]
        after = self.fuzz("--strip-debug", "--size", 10, "--runs", 100)["fired"]["--strip-debug"]
        self.assertLess(survey, 200)
        self.assertGreater(after - survey, 65)

    def test_the_page_groups_by_cause_and_has_no_empty_chart(self):
        self.write("again.spvasm", self.read("in.spvasm"))
        self.assay("check", *LOAD, "--swap-operands", "--html", "page.html", "in.spvasm",
                   "again.spvasm", status=1)
        self.assertIn(f"<code>{SIGNATURE}</code> <span class=note>2 modules",
                      self.read("page.html").decode())
        self.fuzz("--with", "cp {in} {out}", "--runs", 2, "--html", "page.html")
        self.assertNotIn(b"Coverage over time", self.read("page.html"))
