"""Runs the commands that the README and the manual show. The tutorial has a test of its own."""

import os
import re
import shlex
import shutil

from support import ASSAY, LOAD, SHADERS, SOURCE, CommandTest

WRONG_PASS = shlex.join(map(str, (*LOAD, "--swap-operands")))
# This page starts from a fault, so its optimizers get one.
ABOUT_A_FAULT = {"findings.md"}


def commands_of(page):
    text = page.read_text()
    fenced = "".join(re.findall(r"^```\w*\n(.*?)^```", text, re.S | re.M))
    indented = "".join(re.findall(r"^    (.*\n)", text, re.M))
    return re.findall(r"^(?:\$ )?(assay(?:-opt)? .*?)(?:  +#.*)?$", fenced + indented, re.M)


class Manual(CommandTest):
    def program(self, name, body):
        (self.folder / self.write(name, f"#!/bin/sh\n{body}\n")).chmod(0o755)

    def prepare(self, is_faulty):
        for name in "in", "shader", "before", "after":
            self.write(f"{name}.spv", self.binary())
        (self.folder / "shaders").mkdir()
        shutil.copy(SHADERS / "blur.comp.spvasm", self.folder / "shaders")
        for folder in "tests/cli/data", "corpus/regressions":
            shutil.copytree(SOURCE / folder, self.folder / folder)
        self.program("spirv-opt", f'exec assay opt {WRONG_PASS if is_faulty else ""} "$@"')
        self.program("crashes-the-driver", 'assay dis "$1" | grep -q OpISub')

    def follow(self, page):
        is_faulty = page.name in ABOUT_A_FAULT
        self.prepare(is_faulty)
        path = os.pathsep.join([str(self.folder), str(ASSAY.parent), os.environ["PATH"]])
        for command in commands_of(page):
            command = re.sub(r"(--time|--count) \d+", r"\1 1", command).replace("/NAME", "/*")
            if is_faulty:
                command = re.sub(r"(?<!opt) (-O|--load my_pass.so --my-pass) ",
                                 lambda _: f" {WRONG_PASS} ", command)
                command = command.replace("assay test", f"assay test --load '{LOAD[1]}'")
            if re.match(r"assay fuzz .*--(driver|device)", command):
                # The subject is not ours, and old drivers do have faults: one seed, and few runs.
                command = command.replace("--time 1", "--seed 1 --runs 8") + " || [ $? = 1 ]"
            shows_fault = is_faulty and re.match(r"assay (check|test)(?!.*--promote)", command)
            self.run_program("sh", "-c", command, status=int(bool(shows_fault)),
                             env={**os.environ, "PATH": path})

    def test_every_command_works(self):
        pages = [page for page in [SOURCE / "README.md", *sorted(SOURCE.glob("docs/*.md"))]
                 if commands_of(page) and page.name != "writing-a-pass.md"]
        self.assertGreater(len(pages), 6)
        for page in pages:
            with self.subTest(page.name):
                self.setUp()
                self.follow(page)

    def test_every_link_leads_somewhere(self):
        def anchors(page):
            headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
            return {re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings}

        for page in [SOURCE / "README.md", *SOURCE.glob("docs/*.md")]:
            for name, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text()):
                with self.subTest(page=page.name, link=f"{name}#{anchor}"):
                    target = page.parent / name if name else page
                    self.assertTrue(target.exists())
                    self.assertTrue(not anchor or anchor in anchors(target))
