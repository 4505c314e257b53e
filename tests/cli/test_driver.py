"""`assay fuzz --driver`, on lavapipe and on a loader that spoils it."""

import json
import os
from pathlib import Path

from support import BUILD, CommandTest

SMALL = ("--device", "llvmpipe", "--size", 10, "--disable", "loops,floats,rules", "-j1")
LOADERS = sorted(Path("/usr/lib").glob("*/libvulkan.so.1"))


class Driver(CommandTest):
    def setUp(self):
        super().setUp()
        if not LOADERS and "CI" not in os.environ:
            self.skipTest("needs Vulkan and lavapipe")
        (self.folder / "libvulkan.so.1").symlink_to(BUILD / "lib/wrong-driver.so")
        self.wrong = {**os.environ, "LD_LIBRARY_PATH": str(self.folder),
                      "REAL_LOADER": str(LOADERS[0])}

    def fuzz(self, *argv, **options):
        return json.loads(self.assay("fuzz", "--json", "--out", "out", *SMALL, *argv,
                                     **options).out)

    def test_a_right_driver_passes(self):
        self.assertGreaterEqual(self.fuzz("--stage", "vertex", "--runs", 20)["conclusive"], 18)

    def test_a_wrong_result_becomes_a_script_and_is_fixed_with_the_driver(self):
        found = self.fuzz("--stage", "compute", "--runs", 8, "--no-reduce", env=self.wrong,
                          status=1)["results"][0]
        self.assertTrue(found["signature"].startswith("value-driver"))
        self.assertIn(b"llvmpipe", self.read(f"{found['file']}/report.md"))
        script = f"{found['file']}/test.amber"
        self.assay("run", script)
        self.assay("run", "--device", "llvmpipe", script, env=self.wrong, status=1)
        self.assay("test", found["file"], env=self.wrong, status=1)
        self.assay("test", found["file"])
        self.assertTrue(self.fuzz("--stage", "compute", "--runs", 1)["results"][0]["fixed"])

    def test_a_crash_is_a_finding_and_the_campaign_goes_on(self):
        report = self.fuzz("--stage", "fragment", "--runs", 8, "--no-reduce", status=1,
                           env={**self.wrong, "WRONG_DRIVER_CRASHES": "1"})
        self.assertEqual(report["runs"], 8)
        self.assertEqual({result["finding"]["kind"] for result in report["results"]}, {"crash"})

    def test_a_device_that_is_not_there_is_bad_usage(self):
        done = self.assay("fuzz", "--device", "no such one", "--out", "out", status=2)
        self.assertIn("no such one", done.err)
