"""What every comparison with LLVM needs: the binary, the corpus, and a way to link and run an object.

BACKLIT names a binary to use in place of a fresh release build, CORPUS the corpus's folder, PUBLIC an optional folder
of LLVM's own tests, and JOBS how many processes run at once.
"""

import argparse
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

ROOT = Path(__file__).resolve().parents[2]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "backlit"
#: The three ways in which every program must give the same result.
MODES = {"defaults": [], "-O0": ["-O0"], "--disable fast-path": ["--disable", "fast-path"]}
LLC = ["llc-22", "-relocation-model=pic"]

Item = TypeVar("Item")
Result = TypeVar("Result")


class StepError(Exception):
    """A command failed. The message says which, and how."""


def output_of(command: Sequence[str | Path], timeout: float = 900) -> str:
    """Runs a command that must succeed."""
    name = Path(command[0]).name
    try:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=timeout, check=False)
    except subprocess.TimeoutExpired:
        raise StepError(f"{name} still ran after {timeout} s") from None
    if done.returncode != 0:
        how = f"exited with {done.returncode}" if done.returncode > 0 else f"died of signal {-done.returncode}"
        raise StepError(f"{name} {how}{first_error(done.stderr)}")
    return done.stdout


def first_error(messages: str) -> str:
    lines = messages.strip().splitlines()
    start = next((at for at, line in enumerate(lines) if "error:" in line or "panicked" in line), 0)
    return "".join(f"\n      {line[:200]}" for line in lines[start : start + 5])


def compile_object(backlit: Path, module: Path, flags: Sequence[str], out: Path) -> Path:
    output_of([backlit, "compile", module, *flags, "--emit", "obj", "-o", out])
    return out


def llc_object(module: Path, flags: Sequence[str], out: Path) -> Path:
    output_of([*LLC, *flags, "-filetype=obj", module, "-o", out])
    return out


def link(objects: Sequence[Path], out: Path, driver: str = "c++") -> Path:
    """A warning from the linker is a failure."""
    output_of([driver, *objects, "-o", out, "-Wl,--fatal-warnings", "-lm", "-lpthread", "-ldl"])
    return out


def in_parallel(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """The results come in the order of the items."""
    with ThreadPoolExecutor(int(os.environ.get("JOBS") or os.cpu_count() or 1)) as pool:
        yield from pool.map(work, items)


def require(*tools: str) -> None:
    if missing := [tool for tool in tools if not shutil.which(tool)]:
        sys.exit(f"error: this needs {', '.join(missing)} on PATH; see docs/agreement.md for the packages")


def failures_folder(check: str) -> Path:
    """Where a check keeps the inputs that it failed on."""
    folder = CACHE / "failures" / check
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, epilog=__doc__)
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.add_argument("--backlit", type=Path, default=os.environ.get("BACKLIT") or None, help="the binary to use")
    return parser


def binary(given: Path | None) -> Path:
    if given:
        return given.resolve()
    subprocess.run(["cargo", "build", "--release", "--locked"], cwd=ROOT, check=True)
    return ROOT / (os.environ.get("CARGO_TARGET_DIR") or "target") / "release" / "backlit"


def corpus_folder() -> Path:
    """Builds the corpus where that is not done yet. Its outputs come last, so they show a finished build."""
    folder = Path(os.environ.get("CORPUS") or CACHE / "corpus").resolve()
    if not (folder / "zlib-O2.out").exists():
        require("clang-22", "clang++-22", "llvm-link-22", "opt-22", "llc-22", "c++", "cargo", "rustup")
        print(f"Building the corpus in {folder}", flush=True)
        subprocess.run([ROOT / "scripts/corpus/build.sh", folder], check=True)
    return folder


def untuned_modules() -> list[Path]:
    """Real modules beside the corpus, which only the benchmark uses."""
    folder = corpus_folder() / "others"
    subprocess.run([ROOT / "scripts/corpus/others.sh", folder], check=True)
    return modules(folder)


def public_folder() -> Path | None:
    return Path(os.environ["PUBLIC"]).resolve() if os.environ.get("PUBLIC") else None


def modules(corpus: Path) -> list[Path]:
    """The smallest first, so that a fault shows early."""
    return sorted(corpus.glob("*.ll"), key=lambda module: module.stat().st_size)


def chosen_modules(names: Sequence[str]) -> list[Path]:
    """Each name is a file's, or that of a corpus module, such as `lua-O0`. No name means the whole corpus."""
    if not names:
        return modules(corpus_folder())
    return [Path(name) if Path(name).is_file() else corpus_folder() / f"{name}.ll" for name in names]
