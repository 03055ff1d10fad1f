"""The page in Chromium, against `llc-22 -O0` running natively. scripts/site/bench.js drives the browser."""

import json
import subprocess
from pathlib import Path
from statistics import geometric_mean, median

import harness
from measure import Bench, Target, megabytes, milliseconds, print_table

ROOT = Path(__file__).resolve().parents[2]
FRAME = 1 / 60
EDITED = "lua-O0"


def in_the_page(bench: Bench) -> list[Target]:
    return [*compiling(bench), *editing(bench), *examples(bench)]


def measure(bench: Bench, job: str, *files: Path) -> dict[str, float]:
    """The median of each step, in seconds."""
    command = ["node", str(ROOT / "scripts/site/bench.js"), job, str(bench.runs), *map(str, files)]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise harness.StepError(f"the browser's job `{job}` failed: {result.stderr[-1000:]}")
    return {step: median(times) / 1000 for step, times in json.loads(result.stdout).items()}


def compiling(bench: Bench) -> list[Target]:
    rows, speeds = [], {}
    for module in (module for module in bench.modules if megabytes(module) >= 1):
        llc, times = bench.time(bench.baseline(module))[0].wall, measure(bench, "open", module)
        speed, at_once = llc / times["counters"], measure(bench, "hurry", module)["counters"]
        if megabytes(module) <= 15:
            speeds[module] = speed
        figures = [milliseconds(llc), milliseconds(times["counters"]), f"{speed:.1f}x"]
        slower = [milliseconds(times["bytecode"]), milliseconds(at_once)]
        rows.append([bench.label(module), f"{megabytes(module):.1f} MB", *figures, *slower])
    if not speeds:
        raise harness.StepError("this needs a module of 1 to 15 MB")
    header = ["Module", "Text", "llc -O0", "Counters drawn", "Faster", "With the bytecode's", "Right after loading"]
    print_table("In a new tab, every switch on, wall time", header, rows)
    is_met = geometric_mean(speeds.values()) >= 2
    return [Target("In Chromium, text to counters", "2x as fast as native llc", bench.summary(speeds), is_met)]


def editing(bench: Bench) -> list[Target]:
    targets = []
    for module in bench.named(EDITED):
        times = measure(bench, "use", module)
        print_steps(f"Using {EDITED} in the page", times)
        share = times["An edit inside one function"] / times["The first compilation"]
        targets.append(Target(f"An edit in {EDITED}", "0.20 of the first compilation", f"{share:.2f}", share <= 0.2))
    return targets


def examples(bench: Bench) -> list[Target]:
    times = measure(bench, "examples")
    print_steps("The page and its examples", times)
    slowest = max(time for step, time in times.items() if step.startswith(("Edit", "Switch")))
    return [Target("An edit or a switch on an example", "16.7 ms", f"most {slowest * 1000:.1f} ms", slowest <= FRAME)]


def print_steps(title: str, times: dict[str, float]) -> None:
    print_table(title, ["Step", "Until drawn"], [[step, milliseconds(time)] for step, time in times.items()])
