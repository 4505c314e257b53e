"""`assay gen` and `assay fuzz`."""

import json
import resource
import shutil
import signal
import subprocess
import sys
import time
import unittest

from support import ASSAY, LOAD, SOURCE, CommandTest

WRONG = (*LOAD, "--swap-operands", "--size", 20)
SIGNATURE = "value-swap-operands-swap_difference"
STAGES = ("compute vertex fragment tessellation-control tessellation-evaluation geometry task mesh "
          "ray-generation intersection any-hit closest-hit miss callable").split()
SIGNED_TO_LOGICAL_SHIFT = """
at = 5
while at < len(words):
    words[at] -= words[at] == 5 << 16 | 195
    at += words[at] >> 16
"""


class Gen(CommandTest):
    def test_no_hand_over_races(self):
        self.assay("gen", "--count", 40, "--stage", "compute", "--enable", "hand-overs",
                   "-o", "all")
        for module in (self.folder / "all").iterdir():
            self.assay("run", module)

    def test_spirv_val_accepts_modules_and_their_mutants(self):
        self.assay("gen", "--count", 40, "-o", "made")
        self.assay("gen", "--count", 20, "--mutate", "made/3.spv", "-o", "mutants")
        paths = sorted(self.folder.glob("*/*.spv"))
        self.assertEqual(len(paths), 60)
        for path in paths:
            self.run_program("spirv-val", "--target-env", "vulkan1.3", path)

    def test_spirv_val_accepts_every_stage(self):
        for stage in STAGES:
            self.assay("gen", "--count", 4, "--size", 150, "--stage", stage, "-o", stage)
        for path in self.folder.glob("*/*.spv"):
            self.run_program("spirv-val", "--target-env", "vulkan1.3", path)

    def test_a_seed_is_the_same_alone_and_in_a_series(self):
        self.assay("gen", "--seed", 5, "--count", 3, "-o", "made")
        self.assertEqual(self.assay("gen", "--seed", 6, "-o", "-").stdout, self.read("made/6.spv"))

    def test_an_unknown_feature_is_named(self):
        done = self.assay("gen", "--enable", "loops,hoops", "-o", "out.spv", status=2)
        self.assertIn("'hoops'", done.err)


class Campaigns(CommandTest):
    def fuzz(self, *argv, out="out", **options):
        return json.loads(self.assay("fuzz", "--json", "--out", out, *argv, **options).out)

    def state(self):
        return json.loads(self.read("out/campaign.json"))

    def start(self, *argv, until):
        process = subprocess.Popen([ASSAY, "fuzz", "--out", "out", "-j1", *map(str, argv)],
                                   cwd=self.folder, stdout=subprocess.DEVNULL)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        while not list(self.folder.glob(until)):
            self.assertIsNone(process.poll())
            time.sleep(0.01)
        return process

    def test_a_clean_campaign_resumes(self):
        self.assertEqual(self.fuzz("--runs", 10, "--seed", 9, "--seeds", "in.spvasm")["runs"], 10)
        report = self.fuzz("--runs", 5)
        self.assertEqual((report["runs"], report["valid"], report["results"]), (15, 15, []))
        self.assertTrue(report["rewrites"])
        self.assertEqual((self.state()["seed"], self.state()["next"]), ("9", 15))

    def test_a_file_test_brings_its_passes_to_its_mutants(self):
        tests = SOURCE / "tests/files/legalize"
        report = self.fuzz("--random-passes", "--runs", 60, "--seeds", tests)
        self.assertEqual(report["results"], [])
        self.assertIn("trace a resource", report["rewrites"])

    def test_a_finding_is_reduced_replays_and_can_be_known(self):
        report = self.fuzz(*WRONG, "--runs", 12, "-j1", status=1)
        found = {result["signature"]: result for result in report["results"]}[SIGNATURE]
        self.assertTrue(found["reduced"])
        module = self.read(f"{found['file']}/before.spvasm")
        self.assertLess(module[module.index(b"OpFunction "):].count(b"\n"), 25)
        self.assay("test", *LOAD, found["file"], status=1)

        self.fuzz(*WRONG, "--runs", 12, "-j3", "--known", "out", out="again")
        self.assertEqual(self.read(f"again/findings/{SIGNATURE}/before.spvasm"), module)
        self.fuzz(*LOAD, "--crash", "--runs", 12, "--no-reduce", "--known", "out", out="other",
                  status=1)

    def test_a_command_that_changes_an_opcode_is_found(self):
        command = self.optimizer(SIGNED_TO_LOGICAL_SHIFT) + " {in} {out}"
        report = self.fuzz("--with", command, "--runs", 400, "--stop-at-finding", "--no-reduce",
                           status=1)
        self.assertIn("OpShiftRightArithmetic", report["results"][0]["signature"])

    def test_shards_merge_without_duplicates(self):
        reports = [self.fuzz(*WRONG, "--no-reduce", "--runs", 12, "--shard", f"{number}/2",
                             out=f"shard{number}", status=1) for number in (1, 2)]
        whole = self.fuzz(*WRONG, "--no-reduce", "--runs", 24, out="whole", status=1)
        self.assertNotEqual(reports[0]["instructions"], reports[1]["instructions"])
        for _ in range(2):
            merged = self.fuzz("--merge", "shard1", "--merge", "shard2", "--merge", "shard1",
                               status=1)
            self.assertEqual((merged["runs"], merged["instructions"], len(merged["results"])),
                             (24, whole["instructions"], len(whole["results"])))

    def test_ctrl_c_stops_it_cleanly(self):
        process = self.start(until="out/campaign.json")
        self.assertIn("another campaign", self.assay("fuzz", "--out", "out", status=2).err)
        process.send_signal(signal.SIGINT)
        self.assertIn(process.wait(), (0, 3))
        self.assertEqual(self.state()["format"], 1)

    def test_a_finding_outlives_a_kill_and_is_reduced_later(self):
        process = self.start(*WRONG, "--no-reduce", until=f"out/findings/{SIGNATURE}")
        process.kill()
        process.wait()
        before = self.read(f"out/findings/{SIGNATURE}/before.spvasm")
        self.fuzz(*WRONG, "--runs", 1, status=1)
        self.assertLess(len(self.read(f"out/findings/{SIGNATURE}/before.spvasm")), len(before))

    def test_a_finding_that_cannot_be_written_is_met_again(self):
        done = self.assay("fuzz", *WRONG, "--runs", 50, "-j1", "--out", "out", status=2,
                          preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (900, 900)))
        self.assertIn("stopped early", done.err)
        self.assertEqual(list((self.folder / "out/findings").iterdir()), [])
        self.assertEqual(len(self.fuzz(*WRONG, "--runs", 1, status=1)["results"]), 1)

    def test_a_newer_or_damaged_folder_is_refused(self):
        for content, cause in (('{"format": 2}', "format 2"), ('{"format": 1}', "seed"),
                               ("{", "line 1")):
            self.write("out/campaign.json", content)
            done = self.assay("fuzz", "--out", "out", "--runs", 1, status=2)
            self.assertIn("campaign.json", done.err)
            self.assertIn(cause, done.err)

    def test_a_command_that_cannot_start_is_bad_usage(self):
        done = self.assay("fuzz", "--with", "./absent {in} {out}", "--out", "out", status=2)
        self.assertIn("absent", done.err)


@unittest.skipUnless(shutil.which("parallel"), "needs GNU parallel")
class Hosts(CommandTest):
    def on_hosts(self, *argv):
        """The first shard to start is killed once it has a finding."""
        self.write("assay", f"""#!/bin/bash
            mkdir killed 2>/dev/null || exec '{ASSAY}' "$@"
            '{ASSAY}' "$@" &
            while kill -0 $! && ! ls all/shards/*/findings/*; do sleep 0.01; done &>/dev/null
            kill -9 $! $$\n""")
        (self.folder / "assay").chmod(0o755)
        self.run_program(sys.executable, SOURCE / "ci/fuzz-hosts", "--assay", "./assay", "--shards",
                         3, "--out", "all", *argv, status=1)
        self.assertTrue((self.folder / "killed").exists())
        return sorted(path.name for path in (self.folder / "all/findings").iterdir())

    def test_a_campaign_loses_nothing_to_a_killed_worker(self):
        self.assertIn(SIGNATURE, self.on_hosts("fuzz", *WRONG, "--no-reduce", "-j1", "--runs", 8))
        taken = [json.loads(self.read(f"all/shards/{n}/campaign.json"))["next"] for n in (1, 2, 3)]
        self.assertGreaterEqual(min(taken), 8)
        # The run in hand at the kill is repeated, but may go uncounted.
        self.assertIn(sum(taken) - json.loads(self.read("all/campaign.json"))["runs"], (0, 1))

    def test_check_counts_each_module_once(self):
        for number in range(5):
            self.write(f"modules/{number}.spvasm", self.read("in.spvasm"))
        self.assertEqual(self.on_hosts("check", *LOAD, "--swap-operands", "modules"), [SIGNATURE])
        self.assertEqual([result["file"] for result in json.loads(self.read("all/report.json"))[
            "results"]], [f"modules/{number}.spvasm" for number in range(5)])
