"""Arguments, input and output."""

import json
import os
import resource
import shutil
import unittest
import signal
import struct

from support import ASSAY, ASSAY_OPT, BUILD, LOAD, SHADERS, SUBTRACT, CommandTest


class Usage(CommandTest):
    def test_every_command_has_help(self):
        overview = self.assay("--help").out
        listed = overview.split("Commands:\n")[1].split("\n\n")[0]
        names = [line.split()[0] for line in listed.splitlines()]
        self.assertLessEqual({"as", "dis", "opt", "check", "equiv", "verify", "test"}, set(names))
        for name in names:
            self.assertIn(f"Usage: assay {name}", self.assay(name, "--help").out)

    def test_version_names_the_grammar(self):
        self.assertRegex(self.assay("--version").out, r"Assay \d.*\nGrammar: SPIR-V 1\.6")
        self.assertEqual(self.run_program(ASSAY_OPT, "--version").out, self.assay("--version").out)

    def test_the_program_loads_libraries_itself(self):
        alone = shutil.copy(ASSAY, self.folder)
        self.run_program(alone, "check", *LOAD, "in.spvasm")
        self.assertEqual((BUILD / "bin/assay-dynamic").resolve(), ASSAY)

    def test_mistakes_are_named(self):
        for argv, message in [
            ([], "Usage"),
            (["polish"], "unknown command 'polish'"),
            (["check"], "missing"),
            (["check", "--polish", "in.spvasm"], "--polish"),
            (["check", "-j", "0", "in.spvasm"], "-j takes a whole number"),
            (["check", "--seed=-1", "in.spvasm"], "--seed takes a whole number"),
            (["check", "--input", "x=1", "in.spvasm"], "PLACE=VALUE"),
            (["check", "--json=1", "in.spvasm"], "takes no value"),
            (["check", "--with", "cp {in}", "in.spvasm"], "{out}"),
            (["check", "--with", "./absent {in} {out}", "in.spvasm"], "cannot run './absent'"),
            (["check", "--load", "absent.so", "in.spvasm"], "absent.so"),
            (["opt", "in.spvasm"], "-o is required"),
            (["opt", "in.spvasm", "-o"], "-o needs a value"),
            (["dis", "in.spvasm", "more"], "unexpected argument 'more'"),
            (["as", "--target-env=dx12", "in.spvasm"], "dx12"),
            (["verify", "absent.spv"], "absent.spv: cannot open"),
            (["dis", "."], "cannot read"),
        ]:
            with self.subTest(argv):
                self.assertIn(message, self.assay(*argv, status=2).err)


class BadInput(CommandTest):
    def cases(self):
        binary = self.binary()
        return [
            (b"", "line 1: the file is empty"),
            (binary[:10], "word 2: truncated"),
            (binary[:-2], r"word \d+: truncated"),
            (binary[:36], "word 7: truncated"),
            (binary[:20], "OpMemoryModel"),
            (binary[:-4], "truncated"),
            (binary[:20] + struct.pack("I", 0x1FFF0) + binary[20:], "word 5: unknown opcode 65520"),
            (binary[:12] + struct.pack("I", 3) + binary[16:], r"word \d+: id \d+ is not below"),
            (b"\x89PNG\r\n\x1a\n\0\0\0\0", "word 0: not SPIR-V"),
            (b"#version 450\nvoid main() {}\n", "looks like GLSL"),
            (SUBTRACT.replace("%y %y", "%y %z"), "line 31: .*%z, which is never defined"),
            (SUBTRACT.replace("%y %y", "%y %at_y"), "line 31: .*OpIMul"),
            (SUBTRACT.replace("%y %y", "%y %total"), "line 31: .*%total"),
        ]

    def test_is_refused_by_file_place_and_cause(self):
        for content, pattern in self.cases():
            self.write("bad.spv", content)
            self.write("out.spv", "precious")
            for argv in (["check"], ["verify"], ["equiv", "in.spvasm"], ["opt", "-o", "out.spv"],
                         ["check", "--with", "cp {in} {out}"]):
                with self.subTest(pattern, argv=argv):
                    error = self.assay(*argv, "bad.spv", status=2).err
                    self.assertRegex(error, f"^assay: bad.spv: .*{pattern}")
            self.assertEqual(self.read("out.spv"), b"precious")
        self.assertEqual(sorted(os.listdir(self.folder)), ["bad.spv", "in.spvasm", "out.spv"])

    def test_a_huge_file_is_refused_unread(self):
        with open(self.folder / "huge.spv", "wb") as file:
            file.truncate(5 << 30)
        self.assertIn("above the limit", self.assay("verify", "huge.spv", status=2).err)

    def test_one_bad_file_does_not_stop_a_folder(self):
        for name in ("a.spv", "sub/c.spv", "z.spv"):
            self.write(f"all/{name}", self.binary())
        self.write("all/b.spv", "")
        self.write("all/notes.txt", "")
        (self.folder / "all/sub/cycle").symlink_to("..")
        report = json.loads(self.assay("verify", "--json", "all", status=2).out)
        self.assertEqual([(r["file"], r["status"]) for r in report["results"]],
                         [("all/a.spv", 0), ("all/b.spv", 2), ("all/sub/c.spv", 0),
                          ("all/z.spv", 0)])

    def test_a_folder_without_modules_is_no_success(self):
        self.write("empty/notes.txt", "")
        self.assertIn("no .spv", self.assay("check", "empty", status=2).err)


class Output(CommandTest):
    def test_pipes(self):
        text = self.assay("dis", "--raw-id", "-", input=self.binary()).stdout
        again = self.assay("as", "--preserve-numeric-ids", "-", "-o", "-", input=text).stdout
        self.assertEqual(again, self.binary())

    def test_both_programs_write_the_same(self):
        ours = self.assay("opt", "-O", "in.spvasm", "-o", "-").stdout
        self.assertEqual(self.run_program(ASSAY_OPT, "-O", "-o", "-", input=self.binary()).stdout,
                         ours)
        self.assertEqual(self.assay("opt", "-O", "--check", "in.spvasm", "-o", "-").stdout, ours)

    def test_the_version_of_text(self):
        self.write("bare.spvasm", SUBTRACT.replace("; Version: 1.3", ""))
        for argv, minor in [(["in.spvasm", "--target-env", "spv1.5"], 3), (["bare.spvasm"], 6),
                            (["bare.spvasm", "--target-env=vulkan1.2"], 5)]:
            self.assertEqual(self.assay("as", *argv, "-o", "-").stdout[5], minor)

    def test_in_place_through_a_link(self):
        target = self.folder / self.write("m.spv", self.binary())
        target.chmod(0o640)
        (self.folder / "link.spv").symlink_to("m.spv")
        self.assay("opt", "--strip-debug", "m.spv", "-o", "link.spv")
        self.assertTrue((self.folder / "link.spv").is_symlink())
        self.assertEqual(target.stat().st_mode & 0o777, 0o640)
        self.assertNotIn(b"subtract.comp", self.read("m.spv"))

    def test_a_full_disk_leaves_the_old_file(self):
        def limit_file_size():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

        self.write("out.spv", "precious")
        done = self.assay("opt", "in.spvasm", "-o", "out.spv", status=2, preexec_fn=limit_file_size)
        self.assertIn("out.spv: cannot write", done.err)
        self.assertEqual(self.read("out.spv"), b"precious")
        self.assertEqual(sorted(os.listdir(self.folder)), ["in.spvasm", "out.spv"])

    def test_a_named_pipe_is_written_and_not_replaced(self):
        os.mkfifo(self.folder / "pipe")
        reader = os.open(self.folder / "pipe", os.O_RDONLY | os.O_NONBLOCK)
        self.addCleanup(os.close, reader)
        self.assay("as", "in.spvasm", "-o", "pipe")
        self.assertEqual(os.read(reader, 1 << 16), self.binary())


@unittest.skipUnless(shutil.which("spirv-as") and shutil.which("spirv-dis"), "needs SPIRV-Tools")
class Peer(CommandTest):
    def test_text_is_exchanged(self):
        shaders = sorted(SHADERS.glob("*.spvasm"))
        self.assertTrue(shaders)
        for shader in shaders:
            with self.subTest(shader.name):
                ours = self.assay("as", shader, "-o", "-").stdout
                text = self.assay("dis", "--raw-id", input=ours).stdout
                theirs = self.run_program("spirv-as", "--preserve-numeric-ids", "-", "-o", "-",
                                          input=text).stdout
                self.assertEqual(theirs[20:], ours[20:])
                text = self.run_program("spirv-dis", "-", input=ours).stdout
                self.assertEqual(self.assay("as", "-o", "-", input=text).stdout[20:],
                                 self.run_program("spirv-as", "-", "-o", "-",
                                                  input=text).stdout[20:])
