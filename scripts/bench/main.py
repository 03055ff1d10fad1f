#!/usr/bin/env python3
"""Measures Backlit beside LLVM 22, and ends with a table that has a row for each target."""

import os
import platform
import re
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "conformance"))

import commands
import growth
import harness
import native
import page
from measure import Bench, Target, print_table

SECTIONS: dict[str, Callable[[Bench], list[Target]]] = {
    "compile": native.compile_time,
    "cores": native.two_cores,
    "code": native.emitted_code,
    "commands": commands.other_commands,
    "reading": commands.reading,
    "page": page.in_the_page,
    "growth": growth.growth,
}


def main() -> int:
    """A missed target is a figure to report. Only a section that can't be measured is a failure."""
    parser = harness.argument_parser(__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"any of {', '.join(SECTIONS)}; all by default")
    parser.add_argument(
        "--modules", nargs="+", default=[], help="files, or names such as lua-O0; by default the corpus and others"
    )
    parser.add_argument("--runs", type=int, default=3, help="how often each command is timed")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(SECTIONS):
        parser.error(f"there is no section named {', '.join(sorted(unknown))}")
    harness.require("llc-22", "c++", "time", "taskset")
    backlit, modules = (harness.binary(arguments.backlit), harness.chosen_modules(arguments.modules))
    untuned = [] if arguments.modules else harness.untuned_modules()
    print(f"{machine()}; the median of {arguments.runs} runs.")

    targets, failed = [], False
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(
            backlit, [module.resolve() for module in modules + untuned], untuned, arguments.runs, Path(folder)
        )
        for section in arguments.sections or SECTIONS:
            try:
                targets += SECTIONS[section](bench)
            except harness.StepError as error:
                print(f"\nThe section `{section}` failed: {error}")
                targets.append(Target(f"The section `{section}`", "", "not measured", is_met=False))
                failed = True
    rows = [[target.work, target.target, target.measured, "yes" if target.is_met else "NO"] for target in targets]
    print_table("Targets", ["Work", "Target", "Measured", "Met"], rows, text_columns=4)
    return int(failed)


def machine() -> str:
    models = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    llvm = re.findall(r"LLVM version \S+", harness.output_of(["llc-22", "--version"]))
    return ", ".join([*models[:1], f"{len(os.sched_getaffinity(0))} cores", platform.system(), *llvm])


if __name__ == "__main__":
    sys.exit(main())
