"""`assay analyze`, and the option values of the passes on vectors."""

import json
import unittest

from support import SOURCE, CommandTest

GRID = SOURCE / "tests/files/arrays/chain-in-bounds.spvasm"
LOOP = SOURCE / "tests/files/vectors/narrow-loop.spvasm"


class AnalyzeTest(CommandTest):
    def report(self, *argv):
        return json.loads(self.assay("analyze", "--json", *argv).out)

    def test_array_refs(self):
        variable, = self.report("--array-refs", GRID)["variables"]
        self.assertIsInstance(variable.pop("id"), int)
        self.assertEqual(variable, {"name": "g", "referenced": True, "sizes": [2, 2],
                                    "elements": [[1, 1], [3, 3]]})
        self.assertEqual(self.assay("analyze", "--array-refs", GRID).out,
                         "%g[2][2]: referenced, elements 1, 3\n")

    def test_readers(self):
        def readers(*argv):
            writer, = (w for w in self.report("--readers", LOOP, *argv)["writers"]
                       if w["opcode"] == "OpVectorTimesScalar")
            return sorted((r["opcode"], r["mask"], r["ambiguous"]) for r in writer["readers"])

        result = ("OpReturnValue", "y", False)
        self.assertEqual(readers(), [result, ("OpVectorTimesScalar", "xyzw", True)])
        self.assertEqual(readers("--half=alpha"), [("OpVectorTimesScalar", "w", True)])
        self.assertEqual(readers("--stop-at-ambiguity"), [result])

    def test_uses(self):
        index, = (d for d in self.report("--uses", GRID)["definitions"] if d["name"] == "i")
        self.assertEqual([(use["opcode"], use["operand"]) for use in index["uses"]],
                         [("OpInBoundsAccessChain", 1)])

    def test_cfg(self):
        entry, head, end = self.report("--cfg", LOOP)["functions"][0]["blocks"]
        self.assertEqual(head["successors"], [head["id"], end["id"]])
        self.assertEqual((head["dominator"], head["loop"]), (entry["id"], head["id"]))
        self.assertIsNone(end["loop"])

    def test_uniformity(self):
        shader = SOURCE / "tests/cli/data/uniformity.spvasm"
        blocks = self.report("--uniformity", shader)["functions"][0]["blocks"]
        found = {block["name"]: block["uniformity"] for block in blocks}
        found.update((value["text"].split()[0][1:], value["uniformity"])
                     for block in blocks for value in block["values"])
        wanted = {"lane": "varying", "group": "workgroup", "first": "subgroup", "some": "varying",
                  "all": "workgroup", "by_lane": "varying", "by_group": "workgroup",
                  "trip": "draw", "loop": "varying", "after": "draw", "last_trip": "varying"}
        self.assertEqual({name: found[name] for name in wanted}, wanted)
        self.assay("check", "-O", shader)

    def test_one_report_is_needed(self):
        self.assertIn("--cfg", self.assay("analyze", GRID, status=2).err)
        self.assay("analyze", "--cfg", "--uses", GRID, status=2)

    def test_malformed_values_get_an_example(self):
        for example, wrong in {
            "--live-outputs=0.xy,2": ["", "0.", "0.xq", "x", "1,", "-1", "99999999999"],
            "--split-swizzles=r300": ["", "r600"],
            "--lower-vector=keep-swizzles": ["keep"],
            "--vector-dce=no-growth": ["fast"],
        }.items():
            for value in wrong:
                flag = f"{example.split('=')[0]}={value}"
                done = self.assay("opt", flag, LOOP, "-o", "out.spv", status=2)
                self.assertIn(example, done.err)


if __name__ == "__main__":
    unittest.main()
