#!/usr/bin/env python3
"""Runs `surely check` on large and absurd files in each language, under caps on memory and CPU time.

Prints a Markdown table. A file within the limits is also run at a tenth of its size, and `Growth` is the ratio of the
two CPU times. The exit status is 1 if a run crashes, meets a cap, ends in the wrong way or grows too fast.
"""

import argparse
import os
import re
import sys
import tempfile
from pathlib import Path

from measure import Run, run_with_peak, table_line
from shapes import SHAPES, Shape

CAP_BYTES = 4 << 30
CAP_CPU_SECONDS = 20
# Ten times the input may take this many times as long. Quadratic work takes 100.
MOST_GROWTH = 30
# Shorter times are too noisy to compare.
LEAST_SECONDS = 0.01


def check(arguments: argparse.Namespace, shape: Shape, size: int) -> tuple[Run, float, float]:
    """Gives the run, its peak memory and the size of its files, both in MB."""
    files = shape.files(size)
    caps = ["prlimit", f"--as={CAP_BYTES}", f"--cpu={CAP_CPU_SECONDS}", "--core=0"]
    command = [os.path.abspath(arguments.binary), "check", *files, "--threads", "1", "--format", arguments.format]
    with tempfile.TemporaryDirectory() as folder:
        for name, text in files.items():
            (Path(folder) / name).write_text(text)
        done, peak = run_with_peak([*caps, *command], Path(folder), timeout=600)
    return done, peak, sum(map(len, files.values())) / 2**20


def ending(done: Run) -> str:
    if done.status in (0, 1):
        return "read"
    if done.status != 2:
        return f"status {done.status}"
    limit = re.search(r"\blimit(?: of ([^\n\"(]*[^\n\"( ])|, which is none)", done.output + done.errors)
    return f"limit: {limit[1] or 'no entities'}" if limit else "error"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", default="target/release/surely", help="default: %(default)s")
    parser.add_argument("--match", default="", metavar="REGEX", help="only files whose names match, as in 'prism sum'")
    parser.add_argument("--format", default="human", help="what surely prints (default: %(default)s)")
    arguments = parser.parse_args()

    print(table_line(["File", "MB", "Ends as", "CPU s", "Peak MB", "Growth", "Problem"]))
    print(table_line(["---", "---:", "---", "---:", "---:", "---:", "---"]))
    problems = 0
    for language, shapes in SHAPES.items():
        for shape in (shape for shape in shapes if re.search(arguments.match, f"{language} {shape.name}")):
            done, peak, megabytes = check(arguments, shape, shape.size)
            ended, growth = ending(done), 0.0
            if shape.outcome != "limit":
                growth = done.cpu_s / max(check(arguments, shape, shape.size // 10)[0].cpu_s, LEAST_SECONDS)
            # A reader may stop at a limit on errors.
            is_right = ended.startswith(shape.outcome) or (shape.outcome == "error" and ended.endswith(" errors"))
            problem = f"expected: {shape.outcome}" if not is_right else "grows too fast" if growth > MOST_GROWTH else ""
            problems += bool(problem)
            figures = [f"{done.cpu_s:.2f}", f"{peak:.0f}", f"{growth:.0f}×" if growth >= 1 else "–"]
            print(table_line([f"{language} {shape.name}", f"{megabytes:.1f}", ended, *figures, problem]), flush=True)
    return int(problems > 0)


if __name__ == "__main__":
    sys.exit(main())
