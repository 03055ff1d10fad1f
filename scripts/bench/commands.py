"""Everything else that users call, on a small case and on large ones, and bytecode against text."""

from pathlib import Path
from statistics import geometric_mean

import harness
from measure import Bench, Command, Target, milliseconds, print_table

SMALL = harness.ROOT / "tests/cases/run/unroll-table-search-early-exit.ll"


def other_commands(bench: Bench) -> list[Target]:
    modules = [SMALL, *bench.named("zlib-O0", "sqlite-O0", "rust-debug")]
    columns = [time_commands(bench, module) for module in modules]
    rows = [[work, *(column.get(work, "") for column in columns)] for work in columns[0]]
    header = ["Command", "A small case", *(module.stem for module in modules[1:])]
    print_table("The other commands, every switch on, CPU time", header, rows)
    return []


def time_commands(bench: Bench, module: Path) -> dict[str, str]:
    backlit, out = bench.backlit, bench.folder / "out"
    bytecode, case, link = (bench.folder / "bytecode", bench.folder / "case", bench.folder / "link")
    commands: dict[str, Command] = {
        "`compile --emit obj`": bench.compile(module),
        "`compile --emit listing`": [backlit, "compile", module, "-o", out],
        "`compile --emit ir`": [backlit, "compile", module, "--emit", "ir", "-o", out],
        "`compile --emit bytecode`": [backlit, "compile", module, "--emit", "bytecode", "-o", bytecode],
        "`compile --emit ir`, from bytecode": [backlit, "compile", bytecode, "-O0", "--emit", "ir", "-o", out],
        "`explain`": [backlit, "explain", module],
        "`explain --json`": [backlit, "explain", module, "--json"],
        "`link --case-file`": [backlit, "link", module, "--case-file", "-o", case],
        "`compile --emit obj`, from a case file": bench.compile(case),
    }
    if module == SMALL:
        commands["`link`"] = [backlit, "link", module, "-o", link]
        commands["`compile --emit obj`, from a link"] = bench.compile(link)
        commands["`run`"] = [backlit, "run", module]
    return {work: milliseconds(time.cpu) for work, time in zip(commands, bench.time(*commands.values()), strict=True)}


def reading(bench: Bench) -> list[Target]:
    """No command only reads, so a small program over the library does."""
    program: Command = [
        *("env", "-C", harness.ROOT, "RAYON_NUM_THREADS=1"),
        *("cargo", "run", "--quiet", "--release", "--locked", "--example", "reading", "--"),
    ]
    rows, gains = [], []
    for module in bench.modules:
        text, bytecode = map(float, harness.output_of([*program, module, str(bench.runs)]).split())
        gains.append(text / bytecode)
        rows.append([bench.label(module), milliseconds(text), milliseconds(bytecode), f"{gains[-1]:.1f}x"])
    print_table("Reading and verifying a whole module, on one thread", ["Module", "Text", "Bytecode", "Faster"], rows)
    gain = geometric_mean(gains)
    return [Target("Reading bytecode", "2x as fast as text", f"{gain:.1f}x, least {min(gains):.1f}x", gain >= 2)]
