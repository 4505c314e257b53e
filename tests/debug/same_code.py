#!/usr/bin/env python3
"""Check that debug information stays valid and never changes the optimized code.

usage: same_code.py ASSAY_OPT FOLDER_OF_GLSL
"""

import difflib
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ID = re.compile(r"%\w+")
TARGET = ["--target-env", "vulkan1.2"]


def run(*command, module=None):
    return subprocess.run(command, input=module, capture_output=True, check=False)


def output_of(*command, module=None):
    result = run(*command, module=module)
    if result.returncode:
        raise AssertionError(f"{command[0]}: {result.stderr.decode()}")
    return result.stdout


def optimize(module, *flags):
    return output_of(sys.argv[1], *flags, "-", "-o", "-", module=module)


def disassemble(module):
    return output_of("spirv-dis", "--raw-id", "--no-indent", "-", module=module).decode()


def compile_shader(path, *flags):
    """None if this glslang cannot compile it, or gets it wrong."""
    with tempfile.NamedTemporaryFile() as file:
        if run("glslangValidator", "-V", *TARGET, *flags, path, "-o", file.name).returncode:
            return None
        module = Path(file.name).read_bytes()
    return None if run("spirv-val", *TARGET, "-", module=module).returncode else module


def code_of(module):
    """The functions' instructions, with ids in order of use and constants spelled out."""
    head, body = re.split(r"\n(?=%\w+ = OpFunction )",
                          disassemble(optimize(module, "--strip-debug")), maxsplit=1)
    names = {}

    def rename(text):
        return ID.sub(lambda found: names.setdefault(found[0], f"%{len(names) - known}"), text)

    for result, definition in re.findall(r"^(%\w+) = (Op(?:Type|Const|Undef).*)", head, re.M):
        names[result] = "(" + ID.sub(lambda found: names.get(found[0], "?"), definition) + ")"
    known = len(names)
    return rename(body).splitlines()


def check(path, flag, expected):
    module = compile_shader(path, flag)
    if module is None:
        return ""
    optimized = optimize(module, "-O")
    output_of("spirv-val", *TARGET, "-", module=optimized)
    difference = list(difflib.unified_diff(expected, code_of(optimized), lineterm="", n=1))
    if difference:
        raise AssertionError("other code:\n" + "\n".join(difference[:20]))
    return disassemble(optimized)


def main():
    failures, kept = 0, ""
    for path in sorted(Path(sys.argv[2]).iterdir()):
        plain = None if path.suffix == ".spvasm" else compile_shader(path)
        for flag in ("-g", "-gVS") if plain else ():
            try:
                kept += check(path, flag, code_of(optimize(plain, "-O")))
            except AssertionError as error:
                print(f"{path.name} {flag}: {error}")
                failures += 1
    for wanted in ("OpLine", " DebugLine ", " DebugValue ", " DebugInlinedAt "):
        if wanted not in kept:
            print(f"no output has any {wanted.strip()}")
            failures += 1
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
