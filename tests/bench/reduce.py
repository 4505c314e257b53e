#!/usr/bin/env python3
"""Plants ten faults in the middle of -O, and reduces each in a module of 1,000 or more
instructions: the given binaries, or generated ones. Build the planted-faults target first."""

import argparse
import json
import os
import shlex
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

FAULTS = ["commute-subtraction", "logical-shift", "inclusive-comparison", "swap-select",
          "swap-branch", "drop-scale", "swap-shuffle", "hasty-dead-store", "first-of-phi",
          "max-as-min"]


def run(*argv):
    return subprocess.run(list(map(str, argv)), capture_output=True, text=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("modules", nargs="*", type=Path)
    parser.add_argument("--build", type=Path, default=Path(__file__).parents[2] / "build")
    parser.add_argument("--command", action="store_true", help="run the optimizer as a command")
    parser.add_argument("--keep", type=Path, help="a folder for the reduced modules")
    args = parser.parse_args()
    assay = args.build.resolve() / "bin/assay"
    load = ["--load", str(args.build.resolve() / "lib/planted-faults.so")]
    scratch = tempfile.TemporaryDirectory()
    folder = args.keep or Path(scratch.name)
    if not args.modules:
        run(assay, "gen", "--count", 40, "--size", 1500, "-o", folder / "generated")
    modules = [m for m in args.modules or sorted((folder / "generated").iterdir())
               if run(assay, "dis", m).stdout.count(" Op") >= 1000]

    sizes, times = [], []
    for number, fault in enumerate(FAULTS):
        early = [] if fault == "hasty-dead-store" else ["--ssa-rewrite"]
        flags = [*load, *early, f"--{fault}", "-O"]
        if args.command:
            flags = ["--with", shlex.join([str(assay), "opt", *flags, "{in}", "-o", "{out}"])]
        start = number * len(modules) // len(FAULTS)
        for module in modules[start:] + modules[:start]:
            out = folder / f"{fault}.spv"
            began, used = time.monotonic(), sum(os.times()[2:4])
            done = run(assay, "reduce", "--json", *flags, module, "-o", out)
            seconds, cpu = time.monotonic() - began, sum(os.times()[2:4]) - used
            if "no finding" not in done.stderr:
                break
        if done.returncode:
            print(f"{fault}: {done.stderr or done.returncode}")
            continue
        report = json.loads(done.stdout)
        sizes.append(report["instructions_after"])
        times.append(seconds)
        print(f"{fault:22} {report['instructions_before']:5} -> {sizes[-1]:3}"
              f" {report['tests']:5} tests {seconds:5.1f} s ({cpu:.1f} s of CPU)"
              f"  {'valid' if run('spirv-val', out).returncode == 0 else 'INVALID'}"
              f"  blames {report['finding'].get('pass')}  {module.name}", flush=True)
    print(f"median {statistics.median(sizes)} instructions; slowest {max(times):.1f} s")


if __name__ == "__main__":
    main()
