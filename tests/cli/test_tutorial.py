"""Follows docs/writing-a-pass.md with an installed copy, outside the checkout."""

import os
import re
import shutil
import unittest

from support import BUILD, SOURCE, CommandTest

CACHE = (BUILD / "CMakeCache.txt").read_text()


@unittest.skipUnless(shutil.which("clang"), "needs clang")
@unittest.skipIf(re.search(r"^ASSAY_SANITIZE:STRING=.", CACHE, re.M), "needs plain libraries")
class Tutorial(CommandTest):
    def test_as_written(self):
        prefix = self.folder / "installed"
        self.run_program("cmake", "--install", BUILD, "--prefix", prefix)
        shutil.copytree(prefix / "share/doc/assay/examples/pass", self.folder, dirs_exist_ok=True)
        environment = {**os.environ, "CMAKE_PREFIX_PATH": str(prefix),
                       "PATH": f"{prefix}/bin:{os.environ['PATH']}"}
        page = (SOURCE / "docs/writing-a-pass.md").read_text()
        statuses = []
        for language, block in re.findall(r"```(\w+)\n(.*?)```", page, re.S):
            source = self.read("divide.c").decode()
            if block.startswith("static void replace_by_shift"):
                self.write("divide.c",
                           re.sub(r"static void replace_by_shift.*?\n}\n", block, source,
                                  count=1, flags=re.S))
            elif language == "c":
                self.assertIn(block, source)
            for command, status in re.findall(r"^\$ (.*?)(?:  # status (\d+))?$", block, re.M):
                statuses.append(int(status or 0))
                self.run_program("sh", "-c", command, status=statuses[-1], env=environment)
        self.assertIn(1, statuses)
        self.assertNotIn(b"expect:", next((self.folder / "regressions").iterdir()).read_bytes())
