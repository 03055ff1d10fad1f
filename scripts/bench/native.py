"""The command line against `llc-22 -O0`: its own time and memory, and the speed of the code that it emits."""

import filecmp
import os
from statistics import geometric_mean

import harness
from measure import Bench, Target, megabytes, milliseconds, peak_megabytes, print_table

PROGRAMS = ["lua-O0", "zlib-O0", "sqlite-O0"]
LARGE_MEGABYTES = 5
#: Runs without llc are short, so they can be repeated enough to show a small gain through the noise.
SHORT_RUNS = 5


def compile_time(bench: Bench) -> list[Target]:
    rows, speeds, memories, slowdowns = [], {}, [], []
    for module in bench.modules:
        commands = (bench.baseline(module), bench.compile(module, "-O0"), bench.compile(module))
        llc, ours, optimizing = (time.cpu for time in bench.time(*commands))
        llc_peak, our_peak = map(peak_megabytes, commands[:2])
        speeds[module] = llc / ours
        slowdowns.append(optimizing / ours)
        memories.append(our_peak / llc_peak)
        times = [milliseconds(llc), milliseconds(ours), f"{speeds[module]:.1f}x", f"{slowdowns[-1]:.2f}x"]
        peaks = [f"{llc_peak:.0f} MB", f"{our_peak:.0f} MB"]
        rows.append([bench.label(module), f"{megabytes(module):.1f} MB", *times, *peaks])
    header = ["Module", "Text", "llc -O0", "Backlit -O0", "Faster", "All on / -O0", "llc peak", "Backlit peak"]
    print_table("From text to an object file, CPU time", header, rows)
    speed, slowdown = geometric_mean(speeds.values()), geometric_mean(slowdowns)
    return [
        Target(
            "`-O0 --emit obj`, CPU time",
            "8x as fast as llc, and 5x on each",
            bench.summary(speeds),
            speed >= 8 and min(speeds.values()) >= 5,
        ),
        Target("The same, peak memory", "half of llc's on each", f"most {max(memories):.2f}", max(memories) <= 0.5),
        Target("Every switch on", "2x our -O0 time", f"{slowdown:.2f}x, most {max(slowdowns):.2f}x", slowdown <= 2),
    ]


def two_cores(bench: Bench) -> list[Target]:
    cores = [str(core) for core in sorted(os.sched_getaffinity(0))[:2]]
    large = [module for module in bench.modules if megabytes(module) > LARGE_MEGABYTES]
    if len(cores) < 2 or not large:
        raise harness.StepError(f"this needs two cores, and a module of over {LARGE_MEGABYTES} MB")
    rows, gains, identical = [], {}, True
    for module in large:
        one, two = bench.time(
            ["taskset", "-c", cores[0], *bench.compile(module, "-O0", out="one.o")],
            ["taskset", "-c", ",".join(cores), *bench.compile(module, "-O0", out="two.o")],
            repeat=SHORT_RUNS,
        )
        gains[module] = one.wall / two.wall
        identical &= filecmp.cmp(bench.folder / "one.o", bench.folder / "two.o", shallow=False)
        rows.append([bench.label(module), milliseconds(one.wall), milliseconds(two.wall), f"{gains[module]:.2f}x"])
    print_table("On two cores, wall time", ["Module", "One core", "Two cores", "Faster"], rows)
    gain = geometric_mean(gains.values())
    measured = f"{bench.summary(gains, digits=2)}, {'identical' if identical else 'DIFFERENT'} bytes"
    return [Target("`-O0` on two cores, wall time", "1.5x as fast as on one", measured, gain >= 1.5 and identical)]


def emitted_code(bench: Bench) -> list[Target]:
    rows, gains = [], []
    for module in bench.named(*PROGRAMS):
        harness.output_of(bench.baseline(module))
        harness.output_of(bench.compile(module))
        programs = [harness.link([bench.folder / f"{side}.o"], bench.folder / side) for side in ("llc", "ours")]
        if harness.output_of([programs[1]]) != module.with_suffix(".out").read_text():
            raise harness.StepError(f"our {module.stem} prints the wrong output")
        llc, ours = (time.cpu for time in bench.time(*([program] for program in programs)))
        gains.append(llc / ours)
        rows.append([module.stem, milliseconds(llc), milliseconds(ours), f"{gains[-1]:.2f}x"])
    if not rows:
        raise harness.StepError(f"this needs one of {', '.join(PROGRAMS)}")
    print_table("The emitted code, CPU time", ["Program", "From llc -O0", "From Backlit, all on", "Faster"], rows)
    gain = geometric_mean(gains)
    measured = f"{gain:.2f}x, least {min(gains):.2f}x"
    return [
        Target("Our code, all on", "1.25x as fast as llc's, never slower", measured, gain >= 1.25 and min(gains) >= 1)
    ]
