#!/usr/bin/env python3
"""Runs the instances of QComp 2020 in CORPUS/qvbs/cases.jsonl, and prints a Markdown table with a row for each model.

An instance counts if it is answered within the limits, on one thread, with guaranteed bounds of the default width.
Times are CPU seconds, and memory is the peak resident size. With --second-core, each instance above 10 s runs again on
two threads, and the wall times are compared. Needs Linux and GNU time. The exit status is 1 if an answer is wrong.
"""

import argparse
import json
import os
import re
import sys
import time
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from compare import Case, agrees, digits, times
from measure import run_with_peak, table_line

WIDTH = 1e-6
LONG_SECONDS = 10


@dataclass(frozen=True)
class Outcome:
    case: Case
    cpu_s: float = 0.0
    wall_s: float = 0.0
    rss_mb: float = 0.0
    problem: str | None = None

    @property
    def name(self) -> str:
        return str(self.case["id"]).removeprefix("qcomp/")

    @property
    def model(self) -> str:
        return self.name.split(".")[0]


def flaw(case: Case, output: str) -> str | None:
    results = json.loads(output)["results"]
    if len(results) != 1 or results[0]["verdict"] in ("unknown", "error"):
        return "no answer"
    (result,), (expected,) = results, case["expect"]
    if result["guarantee"] not in ("exact", "bounds"):
        return "only sampled"
    if expected is not None and not agrees(case, expected, result["value"]):
        return f"wrong: {result['value']}, not {expected}"
    low, high = (float(end) for end in result.get("bounds") or (0, 0))
    return "wide bounds" if not isinstance(result["value"], bool) and high - low > WIDTH * high else None


def attempt(arguments: argparse.Namespace, case: Case, threads: int) -> Outcome:
    command = [os.path.abspath(arguments.binary), "check", *case["args"], "--format", "json"]
    command += ["--threads", str(threads), "--memory", str(arguments.memory)]
    start = time.monotonic()
    try:
        done, rss_mb = run_with_peak(command, arguments.corpus / "qvbs", arguments.timeout)
    except TimeoutError as failure:
        return Outcome(case, problem=str(failure))
    problem = "too much memory" if rss_mb > arguments.memory else flaw(case, done.output)
    return Outcome(case, done.cpu_s, time.monotonic() - start, rss_mb, problem)


def row(model: str, outcomes: list[Outcome], timeout: float) -> str:
    answered = [outcome for outcome in outcomes if not outcome.problem]
    by_others = [one for one in outcomes if (one.case["published"]["best_sound_s"] or float("inf")) <= timeout]
    counts = [str(len(some)) for some in (outcomes, by_others, answered)]
    slowest = digits(max((outcome.cpu_s for outcome in answered), default=0))
    return table_line(
        [f"`{model}`", *counts, slowest, f"{max(one.rss_mb for one in answered):.0f}" if answered else "–"]
    )


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--binary", default="target/release/surely", help="default: %(default)s")
    parser.add_argument("--match", default="", metavar="REGEX", help="only the instances whose id matches")
    parser.add_argument("--timeout", type=float, default=60, help="wall seconds for one (default: %(default)s)")
    parser.add_argument("--memory", type=int, default=8000, help="MB for one (default: %(default)s)")
    parser.add_argument("--second-core", action="store_true", help="run the long ones on two threads too")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    cases = [json.loads(line) for line in (arguments.corpus / "qvbs/cases.jsonl").read_text().splitlines()]
    outcomes = []
    for case in (case for case in cases if case["suite"] == "qcomp" and re.search(arguments.match, case["id"])):
        outcomes.append(outcome := attempt(arguments, case, 1))
        figures = f"{outcome.cpu_s:.2f} s, {outcome.wall_s:.2f} s of wall time, {outcome.rss_mb:.0f} MB"
        print(f"{outcome.name}: {outcome.problem or figures}", file=sys.stderr)

    print(table_line(["Model", "Instances", "Any other tool", "surely", "Slowest s", "Most MB"]))
    print(table_line(["---", *["---:"] * 5]))
    for model, group in groupby(outcomes, lambda outcome: outcome.model):
        print(row(model, list(group), arguments.timeout))
    answered = [outcome for outcome in outcomes if not outcome.problem]
    print(f"\nAnswered: **{len(answered)} of {len(outcomes)}**.")
    print(*(f"`{outcome.name}`: {outcome.problem}." for outcome in outcomes if outcome.problem), sep="\n")
    for one in (outcome for outcome in answered if arguments.second_core and outcome.cpu_s > LONG_SECONDS):
        outcomes.append(two := attempt(arguments, one.case, 2))
        print(f"`{one.name}` on two threads: {two.problem or times(one.wall_s / two.wall_s)}.", flush=True)
    return int(any((outcome.problem or "").startswith("wrong") for outcome in outcomes))


if __name__ == "__main__":
    sys.exit(main())
