"""Whether an execution races, by Vulkan's memory model: our own cases, and Khronos' litmus tests
where a folder of them is at hand."""

import json
import os
from pathlib import Path

import litmus
from support import SOURCE, CommandTest

KHRONOS = Path(os.environ.get("ASSAY_LITMUS", SOURCE.parent / "shared/data/litmus"))
NEAR, BESIDE, FAR = "NEWTHREAD;", "NEWSG;NEWTHREAD;", "NEWWG;NEWSG;NEWTHREAD;"

# A write, a release, an acquire and a read. Each case changes some parts of one that does not race.
HAND_OVER = dict(write="st.av.scopedev.sc0", release="st.atom.rel.scopedev.sc0.semsc0",
                 distance=FAR, acquire="ld.atom.acq.scopedev.sc0.semsc0",
                 read="ld.vis.scopedev.sc0", between="", ahead="", behind="", value=1)
RELAXED = dict(release="st.atom.scopedev.sc0", acquire="ld.atom.scopedev.sc0")
FENCES = dict(RELAXED, ahead="membar.rel.scopedev.semsc0", behind="membar.acq.scopedev.semsc0")
BY_SEMANTICS = dict(write="st.nonpriv.sc0", release=HAND_OVER["release"] + ".semav",
                    acquire=HAND_OVER["acquire"] + ".semvis", read="ld.nonpriv.sc0")
ORDERED = {
    "release and acquire": {},
    "fences around relaxed atomics": FENCES,
    "a fence and an acquire": dict(FENCES, acquire=HAND_OVER["acquire"], behind=""),
    "availability and visibility in the semantics": BY_SEMANTICS,
    "an image as the flag": dict(release="st.atom.rel.scopedev.sc1.semsc0",
                                 acquire="ld.atom.acq.scopedev.sc1.semsc0"),
    "an update continues the release sequence":
        dict(between=f"{FAR}rmw.scopedev.sc0 flag = 1 2", value=2),
    "subgroup scope within a subgroup":
        dict(distance=NEAR, write="st.av.scopesg.sc0", read="ld.vis.scopesg.sc0"),
    "a write after a read needs no availability":
        dict(write="ld.nonpriv.sc0", read="st.nonpriv.sc0"),
}
RACING = {
    "relaxed atomics alone": RELAXED,
    "no acquiring fence": dict(FENCES, behind=""),
    "a fence of too narrow a scope": dict(FENCES, ahead="membar.rel.scopewg.semsc0"),
    "a fence that does not name the flag's class":
        dict(FENCES, release="st.atom.scopedev.sc1", acquire="ld.atom.scopedev.sc1"),
    "semantics of another class": dict(release="st.atom.rel.scopedev.sc0.semsc1"),
    "a store ends the release sequence":
        dict(between=f"{FAR}st.atom.scopedev.sc0 flag = 2", value=2),
    "available to the workgroup only": dict(write="st.av.scopewg.sc0"),
    "available to another subgroup only": dict(distance=BESIDE, write="st.av.scopesg.sc0"),
    "not made available": dict(write="st.nonpriv.sc0"),
    "not made visible": dict(read="ld.nonpriv.sc0"),
    "a private write": dict(BY_SEMANTICS, write="st.sc0"),
    "a private read before a write": dict(write="ld.sc0", read="st.nonpriv.sc0"),
    "a flag of too narrow a scope": dict(acquire="ld.atom.acq.scopewg.sc0.semsc0"),
}
BARRIER = "cbar.acq.rel.scopewg.semsc0 0"
OTHERS = {
    f"{FAR}st.av.scopewg.sc0 x = 1;{BARRIER};{BESIDE}{BARRIER};ld.vis.scopewg.sc0 x = 1": False,
    f"{FAR}st.av.scopewg.sc1 x = 1;{BARRIER};{BESIDE}{BARRIER};ld.vis.scopewg.sc1 x = 1": True,
    f"{FAR}st.av.scopewg.sc0 x = 1;cbar.scopewg 0;{BESIDE}cbar.scopewg 0;ld.vis.scopewg.sc0 x":
        True,
    f"{FAR}rmw.scopewg.sc0 x = 0 1;{BESIDE}rmw.scopewg.sc0 x = 1 2": False,
    f"{FAR}rmw.scopewg.sc0 x = 0 1;{FAR}rmw.scopewg.sc0 x = 1 2": True,
}


def hand_over(changes):
    parts = {**HAND_OVER, **changes}
    first, second = (f"{parts[end]} data" + (" = 7" if parts[end].startswith("st") else "")
                     for end in ("write", "read"))
    return (f"{FAR}{first};{parts['ahead']};{parts['release']} flag = 1;{parts['between']};"
            f"{parts['distance']}{parts['acquire']} flag = {parts['value']};{parts['behind']};"
            f"{second}")


class MemoryModel(CommandTest):
    def assert_agrees(self, text):
        test = litmus.parse(text)
        module, wanted = litmus.translate(test)
        report = json.loads(self.assay(
            "run", "--json", "--allow-inconclusive", self.write("test.spvasm", module),
            "--fill", "zero", "--groups", len(test.groups),
            "--subgroup-size", litmus.SUBGROUP_SIZE).out)
        if "outputs" not in report:
            self.assertIn("a data race", report["reason"])
            self.assertTrue(test.races, report["reason"])
            return
        found = {word["place"]: word["bits"] for word in report["outputs"]}
        for step, value in wanted.items():
            self.assertEqual(found[f"buffer(set=0,binding=2,offset={4 * step})"], value)
        rules = {warning["rule"] for warning in report.get("warnings", [])}
        self.assertLessEqual(rules, {"unordered-access", "incoherent-access"})
        self.assertEqual(bool(rules), test.races, report.get("warnings"))

    def test_hand_overs(self):
        for cases, verdict in (ORDERED, "#dr=0"), (RACING, "#dr>0"):
            for name, changes in cases.items():
                with self.subTest(name):
                    self.assert_agrees(f"{hand_over(changes)};SATISFIABLE {verdict}")

    def test_control_barriers_and_the_scope_of_atomics(self):
        for text, races in OTHERS.items():
            with self.subTest(text):
                self.assert_agrees(f"{text};SATISFIABLE #dr{'>' if races else '='}0")

    def test_khronos_litmus_tests(self):
        if not KHRONOS.is_dir():
            self.skipTest("set ASSAY_LITMUS to the tests of KhronosGroup/Vulkan-MemoryModel")
        agreed = 0
        for path in sorted(KHRONOS.glob("*.test")):
            with self.subTest(path.name):
                try:
                    self.assert_agrees(path.read_text())
                    agreed += 1
                except litmus.Inexpressible as cause:
                    print(f"{path.name} is left out: {cause}")
        print(f"{agreed} litmus tests agree")
        self.assertGreaterEqual(agreed, 60)
