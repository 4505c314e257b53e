"""What an interrupt leaves behind."""

import os
import signal
import subprocess
import time

from support import ASSAY, CommandTest

WAIT = "os.mkdir(out + '.d'); open(f'child-{os.getpid()}', 'w').close(); time.sleep(200)"


class Signals(CommandTest):
    def optimizer(self, body):
        return super().optimizer(body) + " {in} {out}"

    def interrupt(self, number, children, *argv):
        """Sends the signal once so many commands wait, and returns the exit status."""
        temporary = self.folder / "temporary"
        temporary.mkdir(exist_ok=True)
        with subprocess.Popen([ASSAY, *argv], cwd=self.folder, stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT, env={**os.environ, "TMPDIR": temporary},
                              preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)) as assay:
            while len(marks := list(self.folder.glob("child-*"))) < children:
                self.assertIsNone(assay.poll())
                time.sleep(0.01)
            assay.send_signal(number)
            self.said = assay.communicate(timeout=100)[0].decode()
        for mark in marks:
            self.assertRaises(ProcessLookupError, os.kill, int(mark.name.split("-")[1]), 0)
            mark.unlink()
        self.assertEqual(list(temporary.iterdir()), [])
        return assay.returncode

    def test_children_and_their_folders_go(self):
        command = self.optimizer(WAIT)
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
            status = self.interrupt(number, 2, "check", "-j2", "--timeout=300", "--with", command,
                                    *["in.spvasm"] * 3)
            self.assertEqual((status, self.said), (-number, ""))

    def test_a_campaign_leaves_neither(self):
        self.interrupt(signal.SIGTERM, 1, "fuzz", "-j1", "--timeout=300", "--with",
                       self.optimizer(WAIT), "--out", "campaign")
        self.assertEqual(list((self.folder / "campaign/findings").iterdir()), [])

    def test_reduce_writes_the_smallest_so_far(self):
        once = "if len(words) < 100 and not os.path.exists('waited'): os.mkdir('waited'); "
        command = self.optimizer(once + WAIT + "\nwords[0] = 0")
        status = self.interrupt(signal.SIGINT, 1, "reduce", "--timeout=300", "--with", command,
                                "in.spvasm", "-o", "small.spv")
        self.assertEqual(status, 0)
        self.assertIn("interrupted", self.said)
        self.assay("verify", "small.spv")
        self.assertLess(len(self.read("small.spv")), len(self.binary()))
