"""What was written against a released Assay builds and works with an installed copy of this one."""

import re
import unittest

from support import BUILD, SHADERS, SOURCE, CommandTest

RELEASED = SOURCE / "tests/released"
CACHE = (BUILD / "CMakeCache.txt").read_text()
SAME_TYPE = "_Static_assert(__builtin_types_compatible_p(__typeof__({0}), {1}), \"{0}\");"


def demands(kind, name, rest):
    """C that compiles if a line of declarations.txt still holds."""
    if kind == "macro":
        yield f"#ifndef {name}\n#error {name} is gone\n#endif"
    elif kind == "type":
        yield f"typedef {name} *type_{name};"
    elif kind == "constant":
        yield f"enum {{ constant_{name} = {name} }};"
    elif kind in ("inline", "symbol"):
        yield SAME_TYPE.format(name, rest)
        yield f"__typeof__({name}) *const address_{name} = &{name};"
    elif kind == "field":
        field, _, type_name = rest.partition(" ")
        member = f"(({name} *)0)->{field}"
        yield SAME_TYPE.format(member, type_name or f"__typeof__({member})")
    elif kind == "order":
        # Callers fill these structs, perhaps by position, so new fields must come last.
        fields = rest.split()
        copy = "".join(f"__typeof__((({name} *)0)->{field}) {field};" for field in fields)
        yield f"struct copy_{name} {{ {copy} }};"
        for field in fields:
            yield (f"_Static_assert(offsetof({name}, {field}) == "
                   f"offsetof(struct copy_{name}, {field}), \"{name}.{field} has moved\");")
    else:
        raise ValueError(kind)


@unittest.skipIf(re.search(r"^ASSAY_SANITIZE:STRING=.", CACHE, re.M), "needs plain libraries")
class Released(CommandTest):
    def setUp(self):
        super().setUp()
        self.prefix = self.folder / "installed"
        self.run_program("cmake", "--install", BUILD, "--prefix", self.prefix)
        folder = next(self.prefix.rglob("libassay-opt.a")).parent
        self.libraries = [*(folder / f"libassay-{name}.a" for name in
                            ("fuzz", "oracle", "interp", "spirv-tools", "opt", "spirv")),
                          "-ljansson", "-lm", "-pthread"]

    def compile(self, *argv):
        self.run_program("cc", "-std=c11", "-Werror=implicit-function-declaration",
                         "-Werror=incompatible-pointer-types", "-I", self.prefix / "include", *argv)

    def test_every_declaration_is_still_there(self):
        units = {}
        for line in (RELEASED / "declarations.txt").read_text().splitlines():
            kind, name, *rest = line.split(" ", 2)
            if kind == "header":
                unit = units[f"{len(units)}.c"] = [f"#include <{name}>"]
            elif kind != "#":
                unit.extend(demands(kind, name, "".join(rest)))
        self.assertGreater(len(units), 30)
        for name, unit in units.items():
            self.write(name, "\n".join(unit) + "\n")
        self.write("main.c", "int main(void) { return 0; }\n")
        self.compile("-D_POSIX_C_SOURCE=200809L", *units, "main.c", RELEASED / "pass.c",
                     *self.libraries)

    def test_both_kinds_of_place_in_one_file(self):
        for order in ("alias", "inputs"), ("inputs", "alias"):
            self.write("both.c", "".join(f"#include <assay/unstable/{name}.h>\n" for name in order)
                       + "int main(void) { return sizeof((assay_place){0}.space) == "
                       "sizeof((assay_access_path){0}.depth); }\n")
            self.compile("both.c", "-o", "both")
            self.run_program("./both")

    def test_internal_headers_are_not_installed(self):
        self.assertFalse(list(self.prefix.glob("include/**/internal")))

    def test_the_client(self):
        self.compile(RELEASED / "client.c", RELEASED / "pass.c", *self.libraries, "-o", "client")
        self.run_program("./client")

    def test_the_pass(self):
        self.compile("-shared", "-fPIC", RELEASED / "pass.c", "-o", "pass.so")
        for name in "assay", "assay-dynamic":
            done = self.run_program(self.prefix / "bin" / name, "check", "--json", "--load=pass.so",
                                    "--shift-products", "--reuse-loads", "--sweep",
                                    "--simplify-again", SHADERS / "blur.comp.spvasm")
            self.assertIn('"pass": "reuse-loads"', done.out)
