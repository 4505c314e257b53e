"""Each check can fail, and blames what is at fault."""

import json
import shlex
from html.parser import HTMLParser
from xml.etree import ElementTree

from support import LOAD, SHADERS, SUBTRACT, CommandTest

SWAPPED = SUBTRACT.replace("%sum %square", "%square %sum")
UNDEFINED = SUBTRACT.replace("OpReturn\n", "OpUnreachable\n")
SUBTRACTION_TO_ADDITION = "words[words.index(5 << 16 | 130)] = 5 << 16 | 128"


class WrongPasses(CommandTest):
    def finding(self, flag, *more):
        done = self.assay("check", *LOAD, "--json", "--harmless", flag, "--strip-debug", *more,
                          "in.spvasm", status=1)
        finding = json.loads(done.out)["results"][0]["finding"]
        self.assertEqual((finding["pass"], finding["step"]), (flag[2:], 2))
        return finding

    def test_the_passes_around_them_are_clean(self):
        done = self.assay("check", *LOAD, "--harmless", "--strip-debug", "in.spvasm")
        self.assertIn("in.spvasm: proved", done.out)

    def test_swapped_operands(self):
        finding = self.finding("--swap-operands")
        self.assertEqual(finding["kind"], "value")
        self.assertEqual(finding["place"], "buffer(set=0,binding=0,offset=8)")
        self.assertEqual((finding["rewrite"], finding["bisect_limit"]), ("swap_difference", 2))
        self.assertEqual(finding["first_value"]["after"]["instruction"],
                         "%difference = OpISub %int %square %sum")
        self.assertEqual(finding["source"], "subtract.comp:7")

    def test_dropped_store(self):
        self.assertEqual(self.finding("--drop-store")["kind"], "value")

    def test_stale_use_list(self):
        finding = self.finding("--stale-uses")
        self.assertEqual((finding["kind"], finding["detail"]), ("invariant", "def-use"))

    def test_false_claim_to_preserve_dominators(self):
        finding = self.finding("--stale-dominators")
        self.assertEqual(finding["kind"], "invariant")
        self.assertRegex(finding["message"], "(?i)dominan|dominator")

    def test_a_use_without_its_definition(self):
        self.assertEqual(self.finding("--kill-used-value")["kind"], "invariant")

    def test_hang(self):
        self.assertEqual(self.finding("--spin", "--timeout=1")["kind"], "hang")

    def test_the_run_goes_on_after_a_crash(self):
        for name in "abcd":
            self.write(f"all/{name}.spvasm", SUBTRACT)
        self.write("all/e.spvasm", SUBTRACT.replace("OpISub", "OpIMul"))
        done = self.assay("check", *LOAD, "--crash", "-j2", "all", status=1)
        self.assertEqual(done.out.count("crash in pass 'crash'"), 4)
        self.assertIn("e.spvasm: proved", done.out)

    def test_bisect_limit_by_hand(self):
        self.assay("check", *LOAD, "--swap-operands", "--bisect-limit", "1", "in.spvasm")
        self.assay("check", *LOAD, "--swap-operands", "--bisect-limit", "2", "in.spvasm", status=1)
        self.assay("opt", *LOAD, "--swap-operands", "--bisect-limit=1", "in.spvasm", "-o", "1.spv")
        self.assay("equiv", "in.spvasm", "1.spv")

    def test_the_replay_line_replays(self):
        self.write("it's $here.spvasm", SUBTRACT)
        first = self.assay("check", *LOAD, "--swap-operands", "--seed=5", "it's $here.spvasm",
                           status=1)
        words = shlex.split(first.out.split("  replay   assay ")[1])
        self.assertEqual(self.assay(*words, status=1).out, first.out)

    def test_opt_writes_nothing_on_a_finding(self):
        done = self.assay("opt", "--check", *LOAD, "--drop-store", "in.spvasm", "-o", "o.spv",
                          status=1)
        self.assertIn("after pass 'drop-store'", done.err)
        self.assertFalse((self.folder / "o.spv").exists())


class Verdicts(CommandTest):
    def test_equiv(self):
        self.assay("equiv", "in.spvasm", "in.spvasm")
        self.write("swapped.spvasm", SWAPPED)
        self.assertIn("wrong result",
                      self.assay("equiv", "in.spvasm", "swapped.spvasm", status=1).out)

    def test_pinned_inputs_hold(self):
        self.write("swapped.spvasm", SWAPPED)
        self.assay("equiv", "in.spvasm", "swapped.spvasm", "--input", "buffer(offset=0)=7",
                   "--input", "buffer(offset=4)=-3")

    def test_what_was_not_judged_does_not_pass(self):
        self.write("u.spvasm", UNDEFINED)
        self.assertIn("inconclusive", self.assay("check", "u.spvasm", status=3).out)
        self.assay("check", "--allow-inconclusive", "u.spvasm")
        self.assay("opt", "--check", "--strict", "u.spvasm", "-o", "o.spv", status=3)
        self.assertFalse((self.folder / "o.spv").exists())
        self.assertIn("warning", self.assay("opt", "--check", "u.spvasm", "-o", "o.spv").err)
        self.assertTrue((self.folder / "o.spv").exists())

    def test_the_worst_status_wins(self):
        self.write("u.spvasm", UNDEFINED)
        self.write("bad.spv", "")
        self.assay("check", "u.spvasm", "bad.spv", "--allow-inconclusive", status=2)
        self.assay("check", *LOAD, "--drop-store", "u.spvasm", "bad.spv", "in.spvasm", status=1)

    def test_shards_cover_each_module_once(self):
        for name in "abcde":
            self.write(f"all/{name}.spvasm", SUBTRACT)
        files = [result["file"] for k in (1, 2, 3) for result in json.loads(
            self.assay("check", "--json", f"--shard={k}/3", "all").out)["results"]]
        self.assertEqual(sorted(files), [f"all/{name}.spvasm" for name in "abcde"])
        self.assay("check", "--shard=0/3", "all", status=2)

    def test_threads_change_nothing(self):
        reports = {self.assay("check", "--json", jobs, SHADERS).out for jobs in ("-j1", "-j4")}
        self.assertEqual(len(reports), 1)


class OtherOptimizers(CommandTest):
    def finding(self, body, flags="", *more):
        command = f"{self.optimizer(body)} {flags} {{in}} {{out}}"
        done = self.assay("check", "--json", "--with", command, *more, "in.spvasm", status=1)
        return json.loads(done.out)["results"][0]["finding"]

    def test_a_copy_is_clean(self):
        self.assay("check", "--with", "cp {in} {out}", "in.spvasm")

    def test_each_fault_has_its_kind(self):
        for body, kind, message in [
            (SUBTRACTION_TO_ADDITION, "value", ""),
            ("os.kill(os.getpid(), 9)", "crash", "SIGKILL"),
            ("sys.exit('cannot do ' + source)", "failure", "status 1: cannot do {in}"),
            ("sys.exit(0)", "invalid-output", "wrote no"),
            ("del words[-1]", "invalid-output", "truncated"),
        ]:
            with self.subTest(body):
                finding = self.finding(body)
                self.assertEqual(finding["kind"], kind)
                self.assertIn(message, finding["message"])

    def test_hang(self):
        self.assertEqual(self.finding("time.sleep(100)", "", "--timeout", "1")["kind"], "hang")

    def test_flags_are_narrowed(self):
        finding = self.finding(f"if '--b' in flags and '--d' in flags: {SUBTRACTION_TO_ADDITION}",
                               "--a 1 --b -O --c=2 --d")
        self.assertEqual(finding["with"][3:], ["--b", "--d", "{in}", "{out}"])

    def test_no_shell_sees_the_command(self):
        tool = self.optimizer("assert flags == ['$HOME', 'a b', ';'], flags")
        self.assay("check", "--with", f"{tool} $HOME 'a b' ; {{in}} {{out}}", "in.spvasm")


class Tags(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


class Reports(CommandTest):
    def test_names_stay_text(self):
        marked = "<script>&amp;\x1b]]>"
        text = SUBTRACT.replace('"main"', f'"{marked}"').replace("%entry", "%<img>")
        self.write("all/<b>é.spvasm", text.encode().replace(b"subtract.comp", b"\xff\xfe<i>"))
        self.write("all/bad.spv", "")
        self.write("all/undefined.spvasm", UNDEFINED)
        done = self.assay("check", *LOAD, "--swap-operands", "--json", "--junit=r.xml",
                          "--html=r.html", "all", status=1)
        result = json.loads(done.out)["results"][0]
        self.assertEqual((result["file"], result["finding"]["entry"]), ("all/<b>é.spvasm", marked))

        suite = ElementTree.fromstring(self.read("r.xml"))[0]
        self.assertEqual([case[0].tag for case in suite], ["failure", "error", "skipped"])
        self.assertIn("<script>&amp;", suite[0][0].text)

        page = Tags(self.read("r.html").decode())
        self.assertFalse(page.tags & {"script", "img", "b", "i"})
        for part in ("<script>&amp;", "%<img>: reached", "OpISub %int %square %sum"):
            self.assertIn(part, page.text)
