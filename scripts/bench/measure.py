"""Times whole processes side by side, and prints tables."""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import harness

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Bench:
    backlit: Path
    modules: list[Path]
    #: Those of them that are not of the corpus, which is what Backlit is tuned to.
    untuned: list[Path]
    runs: int
    #: For the files that the commands write.
    folder: Path

    def named(self, *names: str) -> list[Path]:
        return [module for module in self.modules if module.stem in names]

    def label(self, module: Path) -> str:
        return f"{module.stem} †" if module in self.untuned else module.stem

    def summary(self, speeds: dict[Path, float], digits: int = 1) -> str:
        """The mean over all, that over the untuned modules alone, and the worst."""
        untuned = [speed for module, speed in speeds.items() if module in self.untuned]
        figures = {"": statistics.geometric_mean(speeds.values())}
        if untuned:
            figures["† "] = statistics.geometric_mean(untuned)
        figures["least "] = min(speeds.values())
        return ", ".join(f"{name}{speed:.{digits}f}x" for name, speed in figures.items())

    def compile(self, module: Path, *flags: str, out: str = "ours.o") -> Command:
        return [self.backlit, "compile", module, *flags, "--emit", "obj", "-o", self.folder / out]

    def baseline(self, module: Path) -> Command:
        return [*harness.LLC, "-O0", "-filetype=obj", module, "-o", self.folder / "llc.o"]

    def time(self, *commands: Command, repeat: int = 1) -> list["Time"]:
        """The median for each command. They take turns, so that a change in the machine's load falls on all."""
        rounds = [[time_once(command) for command in commands] for _ in range(self.runs * repeat)]
        return [
            Time(statistics.median(one.cpu for one in times), statistics.median(one.wall for one in times))
            for times in zip(*rounds, strict=True)
        ]


@dataclass(frozen=True)
class Time:
    """In seconds. CPU time is that of all threads, in the program and in the kernel."""

    cpu: float
    wall: float


@dataclass(frozen=True)
class Target:
    """A row of the last table."""

    work: str
    target: str
    measured: str
    is_met: bool


def time_once(command: Command) -> Time:
    with tempfile.TemporaryFile("w+", errors="replace") as messages:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=messages)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != 0:
            messages.seek(0)
            raise harness.StepError(
                f"`{' '.join(map(str, command))[:200]}` failed{harness.first_error(messages.read())}"
            )
    return Time(usage.ru_utime + usage.ru_stime, wall)


def peak_megabytes(command: Command) -> float:
    """GNU time starts it, since a child of this script would count the script's own memory as its peak."""
    with tempfile.NamedTemporaryFile("r") as report:
        time_once(["time", "-f", "%M", "-o", report.name, *command])
        return int(report.read()) * 1024 / 1e6


def megabytes(path: Path) -> float:
    return path.stat().st_size / 1e6


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1000:,.0f} ms" if seconds >= 0.01 else f"{seconds * 1000:.1f} ms"


def print_table(title: str, header: Sequence[str], rows: Sequence[Sequence[str]], text_columns: int = 1) -> None:
    """In Markdown, so that it goes into docs/speed.md as it is. Columns of numbers stand to the right."""
    widths = [max(3, *(len(row[at]) for row in [header, *rows])) for at in range(len(header))]
    rule = ["-" * width if at < text_columns else "-" * (width - 1) + ":" for at, width in enumerate(widths)]
    print(f"\n### {title}\n")
    for row in [header, rule, *rows]:
        cells = (cell.ljust(widths[at]) if at < text_columns else cell.rjust(widths[at]) for at, cell in enumerate(row))
        print(f"| {' | '.join(cells)} |", flush=True)
