"""Each format that has lines gives the same result however the file was saved."""

from support import SUBTRACT, CommandTest

SCRIPT = """#!amber
# A comment
BUFFER b DATA_TYPE int32 DATA 1 END
EXPECT b IDX 0 EQ 2
"""


def as_saved(text):
    for ending in "\n", "\r\n", "\r":
        ended = text.replace("\n", ending)
        for encoding in "utf-8", "utf-8-sig", "utf-16":
            yield ended.encode(encoding)
    yield text.replace("comment\n", "comment\r ").encode()
    yield (text.replace("\n", "\r") + "\n").encode()


class Lines(CommandTest):
    def same_result(self, name, text, *argv, status=0):
        results = set()
        for content in as_saved(text):
            self.write(name, content)
            done = self.assay(*argv, status=status)
            results.add((done.stdout, done.stderr))
        self.assertEqual(len(results), 1, results)
        return done

    def test_assembly(self):
        text = SUBTRACT.replace("subtract.comp", "two\nlines")
        self.same_result("a.spvasm", "; A comment\n" + text, "as", "a.spvasm", "-o", "-")
        text = "; A comment\n\nOpNope\n"
        done = self.same_result("a.spvasm", text, "verify", "a.spvasm", status=2)
        self.assertIn("line 3", done.err)

    def test_script(self):
        done = self.same_result("a.amber", SCRIPT, "run", "a.amber", status=1)
        self.assertIn("line 4", done.out)

    def test_a_script_that_does_nothing_is_no_success(self):
        self.write("a.amber", "#!amber\nBUFFER b DATA_TYPE int32 DATA 1 END\n")
        self.assertIn("no RUN", self.assay("run", "a.amber", status=3).out)

    def test_flags(self):
        done = self.same_result("flags", "# A comment\n--strip-debug\n--nope\n", "opt",
                                "-Oconfig=flags", "in.spvasm", "-o", "-", status=2)
        self.assertIn("flags: line 3", done.err)

    def test_inputs(self):
        done = self.same_result("inputs", "# A comment\n\nnope\n", "run", "--inputs", "inputs",
                                "in.spvasm", status=2)
        self.assertIn("inputs: line 3", done.err)
