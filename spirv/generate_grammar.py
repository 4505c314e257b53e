#!/usr/bin/env python3
"""Turn SPIRV-Headers' JSON grammars into constant C tables and a header of names.

The tables hold offsets, not pointers, so that the loader has nothing to relocate.
"""

import argparse
import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Json = dict[str, Any]

# Id kinds come first, so that one comparison tells whether a word is an id.
ID_KINDS = ["IdResultType", "IdResult", "IdRef", "IdScope", "IdMemorySemantics"]
OTHER_FIXED_KINDS = [
    "Continued", "LiteralInteger", "LiteralString", "LiteralFloat",
    "LiteralContextDependentNumber", "LiteralExtInstInteger", "LiteralSpecConstantOpInteger",
    "PairLiteralIntegerIdRef", "PairIdRefLiteralInteger", "PairIdRefIdRef", "Op",
]
# Import name, our name for the set, file stem, and the prefix of its C constants.
EXTENDED_SETS = [
    ("GLSL.std.450", "Glsl", "glsl.std.450", "GLSLstd450"),
    ("OpenCL.std", "OpenCl", "opencl.std.100", ""),
    ("DebugInfo", "DebugInfo", "debuginfo", ""),
    ("OpenCL.DebugInfo.100", "OpenClDebugInfo", "opencl.debuginfo.100", ""),
    ("NonSemantic.Shader.DebugInfo.", "ShaderDebugInfo", "nonsemantic.shader.debuginfo.100",
     "ShaderDebugInfo"),
    ("NonSemantic.DebugPrintf", "DebugPrintf", "nonsemantic.debugprintf", ""),
    ("NonSemantic.DebugBreak", "DebugBreak", "nonsemantic.debugbreak", ""),
    ("NonSemantic.ClspvReflection.", "ClspvReflection", "nonsemantic.clspvreflection", ""),
    ("NonSemantic.VkspReflection", "VkspReflection", "nonsemantic.vkspreflection", ""),
    ("SPV_AMD_gcn_shader", "AmdGcnShader", "spv-amd-gcn-shader", "AmdGcnShader"),
    ("SPV_AMD_shader_ballot", "AmdShaderBallot", "spv-amd-shader-ballot", "AmdShaderBallot"),
    ("SPV_AMD_shader_explicit_vertex_parameter", "AmdExplicitVertexParameter",
     "spv-amd-shader-explicit-vertex-parameter", ""),
    ("SPV_AMD_shader_trinary_minmax", "AmdTrinaryMinmax", "spv-amd-shader-trinary-minmax",
     "AmdTrinaryMinmax"),
    ("TOSA.001000.1", "Tosa", "tosa.001000.1", ""),
    ("Arm.MotionEngine.100", "ArmMotionEngine", "arm.motion-engine.100", ""),
]
# Classes that the code names. Any other becomes OTHER.
CLASSES = [
    "OTHER", "MISCELLANEOUS", "DEBUG", "ANNOTATION", "EXTENSION", "MODE_SETTING",
    "TYPE_DECLARATION", "CONSTANT_CREATION", "MEMORY", "FUNCTION", "IMAGE", "CONVERSION",
    "COMPOSITE", "ARITHMETIC", "BIT", "RELATIONAL_AND_LOGICAL", "DERIVATIVE", "CONTROL_FLOW",
    "ATOMIC", "PRIMITIVE", "BARRIER", "GROUP", "NON_UNIFORM",
]
QUANTIFIERS = {None: "ASSAY_ONE", "?": "ASSAY_OPTIONAL", "*": "ASSAY_MANY"}


@dataclass
class Kind:
    name: str
    category: str
    items: list[Json] = field(default_factory=list)
    scope: str = ""  # the extended set whose private kinds its operands may name
    c_prefix: str = ""


def load(path: Path) -> Json:
    grammar: Json = json.loads(path.read_text(encoding="utf-8"))
    return grammar


def number_of(item: Json) -> int:
    value = item.get("opcode", item.get("value"))
    return int(value, 0) if isinstance(value, str) else int(value)


def names_of(item: Json) -> list[str]:
    return [item.get("opname", item.get("enumerant")), *item.get("aliases", [])]


def runs_a_function(item: Json) -> bool:
    """Whether it hands work to a function that an operand names, as a reduction may."""
    names = [operand.get("name", "").strip("'") for operand in item.get("operands", [])]
    return item.get("opname") != "OpFunctionCall" and any(
        name.endswith(("Func", "Function")) or name == "Invoke" for name in names)


def class_of(item: Json) -> str:
    name = item.get("opname", "")
    # Vendors' types and constants are filed under their vendor's class.
    if name.startswith("OpType"):
        return "TYPE_DECLARATION"
    if name.startswith(("OpConstant", "OpSpecConstant")):
        return "CONSTANT_CREATION"
    # A class is only a chapter of the specification. Whatever chapter describes such an
    # instruction, it stands in a block and may do all that the function does.
    if runs_a_function(item):
        return "OTHER"
    spelled = re.sub(r"\W", "_", item.get("class", "")).upper()
    return spelled if spelled in CLASSES else "OTHER"


def collect_kinds(folder: Path, core: Json) -> list[Kind]:
    kinds = [Kind(name, "ID") for name in ID_KINDS]
    kinds += [Kind(name, "LITERAL") for name in OTHER_FIXED_KINDS[:-1]]
    kinds.append(Kind("Op", "INSTRUCTIONS", core["instructions"], c_prefix="Spv"))
    private: list[Kind] = []

    def enums(grammar: Json, scope: str) -> list[Kind]:
        return [
            Kind(scope + kind["kind"], "MASK" if kind["category"] == "BitEnum" else "ENUM",
                 kind["enumerants"], scope, "" if scope else "Spv" + kind["kind"])
            for kind in grammar.get("operand_kinds", []) if "enumerants" in kind
        ]

    for _, name, stem, c_prefix in EXTENDED_SETS:
        path = folder / f"extinst.{stem}.grammar.json"
        grammar = load(path) if path.exists() else {"instructions": []}
        kinds.append(Kind("Set" + name, "INSTRUCTIONS", grammar["instructions"], name, c_prefix))
        private += enums(grammar, name)
    return kinds + enums(core, "") + private


class Tables:
    def __init__(self, kinds: list[Kind]) -> None:
        self.kind_names = {kind.name for kind in kinds}
        self.strings: dict[str, int] = {}
        self.pool = bytearray()
        self.rows: dict[str, list[str]] = {
            name: [] for name in ("kinds", "entries", "names", "operands", "requirements")
        }
        self.capabilities = {
            name: number_of(item)
            for kind in kinds if kind.name == "Capability"
            for item in kind.items for name in names_of(item)
        }
        self.entry_of_opcode: dict[int, int] = {}
        for kind in kinds:
            self.add_kind(kind)

    def string(self, text: str) -> int:
        if text not in self.strings:
            self.strings[text] = len(self.pool)
            self.pool += text.encode() + b"\0"
        return self.strings[text]

    def add_kind(self, kind: Kind) -> None:
        first_entry, first_name = len(self.rows["entries"]), len(self.rows["names"])
        # Old grammars give each alias an item of its own.
        by_number: dict[int, list[Json]] = {}
        for item in kind.items:
            by_number.setdefault(number_of(item), []).append(item)
        names: dict[str, int] = {}
        for number, items in sorted(by_number.items()):
            index = len(self.rows["entries"])
            names.update({name: index for item in items for name in names_of(item)})
            if kind.name == "Op":
                self.entry_of_opcode[number] = index
            self.add_entry(kind, number, items)
        self.rows["names"] += [f"{{{self.string(n)}, {names[n]}}}" for n in sorted(names)]
        takes_operands = any(item.get("parameters") for item in kind.items)
        self.rows["kinds"].append(
            f"{{{self.string(kind.name)}, {first_entry}, {len(by_number)}, {first_name}, "
            f"{len(names)}, ASSAY_CATEGORY_{kind.category}, {int(takes_operands)}}}")

    def add_entry(self, kind: Kind, number: int, items: list[Json]) -> None:
        item = items[0]
        operands = item.get("operands", item.get("parameters", []))
        kinds = [operand["kind"] for operand in operands]
        has_type, has_result = "IdResultType" in kinds, "IdResult" in kinds
        operands = operands[has_type + has_result:]
        first_operand = len(self.rows["operands"])
        for operand in operands:
            private = kind.scope + operand["kind"]
            name = private if private in self.kind_names else operand["kind"]
            quantifier = QUANTIFIERS[operand.get("quantifier")]
            self.rows["operands"].append(f"{{ASSAY_KIND_{name}, {quantifier}}}")
        only_ids = all(o["kind"] == "IdRef" and "quantifier" not in o for o in operands)
        capabilities = sorted({
            self.capabilities[name] for i in items for name in i.get("capabilities", [])
            if name in self.capabilities
        })
        extensions = sorted({name for i in items for name in i.get("extensions", [])})
        first_requirement = len(self.rows["requirements"])
        self.rows["requirements"] += map(str, capabilities + [self.string(e) for e in extensions])
        version = item.get("version", "None" if extensions else "1.0")
        minor = "ASSAY_NOT_IN_CORE" if version == "None" else version.split(".")[1]
        self.rows["entries"].append(
            f"{{{number}u, {self.string(names_of(item)[0])}, {first_operand}, {first_requirement}, "
            f"{len(operands)}, {len(capabilities)}, {len(extensions)}, {minor}, "
            f"ASSAY_CLASS_{class_of(item)}, {int(has_type)}, {int(has_result)}, {int(only_ids)}}}")


def c_array(declaration: str, rows: list[str]) -> str:
    return f"const {declaration}[] = {{\n" + "".join(f"    {row},\n" for row in rows) + "};\n\n"


def tables_source(kinds: list[Kind]) -> str:
    tables = Tables(kinds)
    opcodes = [str(tables.entry_of_opcode.get(n, -1) + 1)
               for n in range(max(tables.entry_of_opcode) + 1)]
    imports = [str(tables.string(name)) for name, *_ in EXTENDED_SETS]
    return "".join([
        "/* Generated by generate_grammar.py. */\n#include <assay/unstable/grammar.h>\n\n",
        c_array("assay_kind_info assay_grammar_kinds", tables.rows["kinds"]),
        c_array("assay_entry assay_grammar_entries", tables.rows["entries"]),
        c_array("assay_entry_name assay_grammar_names", tables.rows["names"]),
        c_array("assay_operand_spec assay_grammar_operands", tables.rows["operands"]),
        c_array("uint32_t assay_grammar_requirements", tables.rows["requirements"]),
        c_array("uint32_t assay_grammar_imports", imports),
        c_array("uint16_t assay_grammar_opcodes", opcodes),
        # Numbers, since C need not accept a string literal this long.
        c_array("char assay_grammar_strings", list(map(str, tables.pool))),
    ])


def constants(kinds: list[Kind], newer_names: Path) -> dict[str, int]:
    values: dict[str, int] = {}
    for kind in kinds:
        for item in kind.items if kind.c_prefix else []:
            for name in names_of(item):
                if kind.category == "MASK":
                    name = "MaskNone" if name == "None" else name + "Mask"
                values[kind.c_prefix + name] = number_of(item)
    for line in newer_names.read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            name, value = line.split()
            if values.setdefault(name, int(value, 0)) != int(value, 0):
                raise SystemExit(f"{newer_names}: {name} is {values[name]} in the grammar")
    return {name: value for name, value in values.items() if value < 2**31}


def header_source(kinds: list[Kind], core: Json, newer_names: Path) -> str:
    def enum(members: list[str]) -> str:
        return "enum {\n" + "".join(f"    {member},\n" for member in members) + "};\n\n"

    opcodes = {number_of(item) for item in core["instructions"]}
    version = (f"{core['major_version']}.{core['minor_version']} revision {core['revision']}, "
               f"{len(opcodes)} opcodes")
    return "".join([
        "/* Generated by generate_grammar.py. */\n#ifndef ASSAY_SPIRV_H\n#define ASSAY_SPIRV_H\n\n",
        f'#define ASSAY_GRAMMAR_VERSION "{version}"\n',
        f"#define ASSAY_GRAMMAR_MINOR_VERSION {core['minor_version']}\n",
        f"#define ASSAY_OPCODE_LIMIT {max(opcodes) + 1}\n",
        f"#define ASSAY_SET_COUNT {len(EXTENDED_SETS)}\n\n",
        enum([f"ASSAY_KIND_{kind.name}" for kind in kinds] + ["ASSAY_KIND_COUNT"]),
        enum([f"ASSAY_CLASS_{name}" for name in CLASSES]),
        enum([f"{name} = {value}" for name, value in constants(kinds, newer_names).items()]),
        "#endif\n",
    ])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("grammar_folder", type=Path)
    parser.add_argument("newer_names", type=Path)
    parser.add_argument("output_folder", type=Path)
    args = parser.parse_args()
    core = load(args.grammar_folder / "spirv.core.grammar.json")
    kinds = collect_kinds(args.grammar_folder, core)
    header = args.output_folder / "include/assay/unstable/spirv.h"
    header.parent.mkdir(parents=True, exist_ok=True)
    header.write_text(header_source(kinds, core, args.newer_names), encoding="utf-8")
    (args.output_folder / "grammar_tables.c").write_text(tables_source(kinds), encoding="utf-8")


if __name__ == "__main__":
    main()
