#!/usr/bin/env python3
"""Times surely beside a peer on one suite of a corpus, checks the answers, and prints a Markdown table.

    suite          manifest in CORPUS    --peer
    arch           hybrid/cases.jsonl    the phaverlite binary
    zones          timed/cases.jsonl     TChecker's tck-reach
    prism-sample   prism/cases.jsonl     PRISM's bin/prism
    prism-exact    prism/cases.jsonl     a driver of Storm that takes a case's arguments and prints one line of JSON
                                         with `value` and `cpu_s`, the time without the driver's own start
    prism-sweeps   prism/cases.jsonl     the same driver
    jani           qvbs/cases.jsonl      the same driver
    own            own/cases.jsonl       the same driver; CORPUS is the folder of this script

Both tools are held to one core. CPU time is user plus system time, the least of several runs for a short case. Memory
is the peak resident size. With neither --peer nor --load, the peer's figures are those recorded in the manifest.
Needs Linux and GNU time. The exit status is 1 if surely leaves a case unanswered or answers it wrongly.
"""

import argparse
import json
import os
import re
import shlex
import statistics
import sys
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from measure import run, run_with_peak, table_line

Case = dict[str, Any]

# A case is run again until it has had this much CPU time, or --runs runs.
ENOUGH_SECONDS = 2.0


@dataclass(frozen=True)
class Measurement:
    cpu_s: float
    rss_mb: float | None
    paths: int | None = None
    problem: str | None = None


@dataclass(frozen=True)
class Answer:
    values: list[Any]
    paths: int | None = None
    # Set by a tool that times itself.
    cpu_s: float | None = None


@dataclass(frozen=True)
class Suite:
    manifest: str
    peer_name: str
    peer_arguments: Callable[[Case], list[str]]
    peer_answer: Callable[[str], Answer]
    # A case that takes the peer less is shown, but left out of the mean.
    least_peer_seconds: float = 0.0


def option(case: Case, flag: str) -> str:
    arguments: list[str] = case["args"]
    return arguments[arguments.index(flag) + 1]


def phaverlite_arguments(case: Case) -> list[str]:
    return [*case["peer"]["flags"].split(), *case["args"]]


def phaverlite_answer(output: str) -> Answer:
    return Answer([line == "empty" for line in output.splitlines() if line in ("empty", "not empty")])


def tchecker_arguments(case: Case) -> list[str]:
    """The same network lies beside the UPPAAL file, in TChecker's own format."""
    return [*case["peer"]["flags"].split(), str(Path(case["args"][0]).with_suffix(".tck"))]


def tchecker_answer(output: str) -> Answer:
    return Answer([truth == "false" for truth in re.findall(r"^REACHABLE (true|false)$", output, re.MULTILINE)])


def prism_arguments(case: Case) -> list[str]:
    arguments = [*case["args"][:2], "-prop", option(case, "--property"), "-const", option(case, "--const")]
    arguments += ["-sim", "-simmethod", "apmc", "-simpathlen", "1000000"]
    return [*arguments, "-simapprox", option(case, "--epsilon"), "-simconf", option(case, "--delta")]


def prism_answer(output: str) -> Answer:
    values = [float(value) for value in re.findall(r"^Result: (\S+)", output, re.MULTILINE)]
    return Answer(values, paths=int(re.findall(r"Sampling complete: (\d+) iterations", output)[0]))


def storm_answer(output: str) -> Answer:
    report = json.loads(output.splitlines()[-1])
    if "error" in report:
        raise ValueError(report["error"])
    return Answer([report["value"]], cpu_s=report["cpu_s"])


def surely_answer(output: str) -> Answer:
    report = json.loads(output)
    refusals = [said["message"] for said in report["diagnostics"] if said["severity"] == "error"]
    refusals += [result["reason"] for result in report["results"] if result["verdict"] in ("unknown", "error")]
    if refusals:
        raise ValueError(refusals[0])
    paths = sum(result["stats"].get("samples", 0) for result in report["results"])
    return Answer([result["value"] for result in report["results"]], paths or None)


SUITES = {
    "arch": Suite("hybrid/cases.jsonl", "PHAVerLite", phaverlite_arguments, phaverlite_answer, 0.1),
    "zones": Suite("timed/cases.jsonl", "TChecker", tchecker_arguments, tchecker_answer),
    "prism-sample": Suite("prism/cases.jsonl", "PRISM", prism_arguments, prism_answer),
    "prism-exact": Suite("prism/cases.jsonl", "Storm", lambda case: case["args"], storm_answer),
    "prism-sweeps": Suite("prism/cases.jsonl", "Storm", lambda case: case["args"], storm_answer),
    "own": Suite("own/cases.jsonl", "Storm", lambda case: case["args"], storm_answer),
    "jani": Suite("qvbs/cases.jsonl", "Storm", lambda case: case["args"], storm_answer, 0.1),
}


def agrees(case: Case, expected: Any, value: Any) -> bool:
    # The benchmark set writes some truths as 1 and 0.
    if isinstance(value, bool) and expected in (0, 1):
        return bool(value == expected)
    if isinstance(expected, (bool, str)) or isinstance(value, (bool, str)):
        return type(value) is type(expected) and value == expected
    is_sampled = "--epsilon" in case["args"]
    tolerance = case.get("tolerance", float(option(case, "--epsilon")) if is_sampled else 1e-5 * abs(expected))
    return bool(abs(value - expected) <= tolerance)


@dataclass(frozen=True)
class Bench:
    folder: Path
    runs: int
    timeout: float

    def measure(self, case: Case, command: list[str], read: Callable[[str], Answer]) -> Measurement:
        try:
            first, rss_mb = run_with_peak(command, self.folder, self.timeout)
            answer = read(first.output)
            times = [answer.cpu_s or first.cpu_s]
            while len(times) < self.runs and sum(times) < ENOUGH_SECONDS:
                again = run(command, self.folder, self.timeout)
                times.append(read(again.output).cpu_s or again.cpu_s)
        except (TimeoutError, ValueError, LookupError) as failure:
            return Measurement(0, None, problem=f"unanswered: {failure}")
        expected, values = case["expect"], answer.values
        is_right = len(values) == len(expected) and all(
            agrees(case, *pair) for pair in zip(expected, values, strict=True)
        )
        return Measurement(min(times), rss_mb, answer.paths, None if is_right else f"wrong: {values}, not {expected}")


@dataclass(frozen=True)
class Row:
    name: str
    peer: Measurement
    ours: Measurement

    @property
    def speedup(self) -> float:
        return self.peer.cpu_s / self.ours.cpu_s

    def __str__(self) -> str:
        figures = [digits(self.peer.cpu_s), digits(self.ours.cpu_s), "–" if self.ours.problem else times(self.speedup)]
        memory = [f"{one.rss_mb:.0f}" if one.rss_mb else "–" for one in (self.peer, self.ours)]
        return table_line([f"`{self.name}`", *figures, *memory])


def digits(number: float) -> str:
    """Three significant digits, and no exponent."""
    return "–" if number == 0 else f"{number:.0f}" if number >= 99.95 else f"{number:#.3g}"


def times(ratio: float) -> str:
    return f"{digits(ratio)}×"


def summary(suite: Suite, rows: list[Row]) -> list[str]:
    lines = [f"`{row.name}`, {suite.peer_name}: {row.peer.problem}." for row in rows if row.peer.problem]
    lines += [f"`{row.name}`, surely: {row.ours.problem}." for row in rows if row.ours.problem]
    wanted = [row for row in rows if row.peer.cpu_s > 0 and row.peer.cpu_s >= suite.least_peer_seconds]
    counted = [row for row in wanted if not row.ours.problem]
    if counted:
        mean = statistics.geometric_mean(row.speedup for row in counted)
        least = min(counted, key=lambda row: row.speedup)
        share = f"{len(counted)}" if counted == wanted else f"only {len(counted)} of the {len(wanted)}"
        floor = f" that take {suite.peer_name} {suite.least_peer_seconds} s or more" if suite.least_peer_seconds else ""
        lines.append(f"Geometric mean over {share} cases{floor}: **{times(mean)}**.")
        lines.append(f"The least speed-up is {times(least.speedup)}, on `{least.name}`.")
    return lines


def command_line(text: str) -> list[str]:
    """Cases run in the corpus, so each word that names a file is made absolute."""
    words = [text] if os.path.exists(text) else shlex.split(text)
    if not words or not os.path.isfile(words[0]):
        raise argparse.ArgumentTypeError(f"no program at {text}")
    return [os.path.abspath(word) if os.path.exists(word) else word for word in words]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("suite", choices=SUITES)
    parser.add_argument("corpus", type=Path)
    ours = parser.add_mutually_exclusive_group()
    ours.add_argument("--binary", default="target/release/surely", help="default: %(default)s")
    ours.add_argument("--peer-only", action="store_true", help="do not run surely")
    theirs = parser.add_mutually_exclusive_group()
    theirs.add_argument("--peer", type=command_line, metavar="COMMAND", help="measure the peer too")
    theirs.add_argument("--load", type=Path, metavar="FILE", help="use the peer's measurements that --save wrote")
    parser.add_argument("--save", type=Path, metavar="FILE", help="add the peer's measurements to this file")
    parser.add_argument("--match", default="", metavar="REGEX", help="only the cases whose id matches")
    parser.add_argument("--extra", type=shlex.split, default=[], help="more arguments for surely: --extra='--seed 2'")
    parser.add_argument("--runs", type=int, default=5, help="most runs of a short case (default: %(default)s)")
    parser.add_argument("--timeout", type=float, default=600, help="wall seconds for one run (default: %(default)s)")
    arguments = parser.parse_args()
    if (arguments.save or arguments.peer_only) and not arguments.peer:
        parser.error("--save and --peer-only need --peer")
    if not arguments.peer_only and not os.path.isfile(arguments.binary):
        parser.error(f"no program at {arguments.binary}")
    return arguments


def peer_measurement(arguments: argparse.Namespace, bench: Bench, case: Case) -> Measurement:
    suite = SUITES[arguments.suite]
    if arguments.load:
        saved = json.loads(arguments.load.read_text())
        if case["id"] not in saved:
            sys.exit(f"{arguments.load} has no measurement of {case['id']}")
        return Measurement(**saved[case["id"]])
    if not arguments.peer:
        if "peer" not in case:
            sys.exit(f"the corpus records no measurement of {case['id']}; give --peer or --load")
        return Measurement(case["peer"]["cpu_s"], case["peer"].get("rss_mb"), case["peer"].get("samples"))
    measured = bench.measure(case, [*arguments.peer, *suite.peer_arguments(case)], suite.peer_answer)
    if arguments.save:
        saved = json.loads(arguments.save.read_text()) if arguments.save.exists() else {}
        arguments.save.write_text(json.dumps(saved | {case["id"]: asdict(measured)}, indent=1) + "\n")
    return measured


def our_measurement(arguments: argparse.Namespace, bench: Bench, case: Case, peer: Measurement) -> Measurement:
    if arguments.peer_only:
        return Measurement(0, None, problem="not run")
    command = [os.path.abspath(arguments.binary), "check", *case["args"], "--threads", "1", "--format", "json"]
    ours = bench.measure(case, [*command, *arguments.extra], surely_answer)
    if not ours.problem and peer.paths is not None and ours.paths != peer.paths:
        return replace(ours, problem=f"{ours.paths} paths, where the peer took {peer.paths}")
    return ours


def main() -> int:
    arguments = parse_arguments()
    suite = SUITES[arguments.suite]
    manifest = arguments.corpus / suite.manifest
    cases = [json.loads(line) for line in manifest.read_text().splitlines()]
    cases = [case for case in cases if case["suite"] == arguments.suite and re.search(arguments.match, case["id"])]
    if not cases:
        sys.exit("no case matches")
    # Children inherit this, which also holds a JVM's compiler and collector to the one core.
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    bench = Bench(manifest.parent, arguments.runs, arguments.timeout)

    name = suite.peer_name
    print(table_line(["Case", f"{name} s", "surely s", "Speed-up", f"{name} MB", "surely MB"]))
    print(table_line(["---", *["---:"] * 5]))
    rows = []
    for case in cases:
        peer = peer_measurement(arguments, bench, case)
        short_name = re.sub(r"^(arch/|zones/|jani/|sample-|exact-|sweeps-)", "", case["id"])
        rows.append(Row(short_name, peer, our_measurement(arguments, bench, case, peer)))
        print(rows[-1], flush=True)

    if arguments.peer_only:
        print("", *(f"`{row.name}`: {row.peer.problem}." for row in rows if row.peer.problem), sep="\n")
        return 0
    print("", *summary(suite, rows), sep="\n")
    if arguments.load:
        print(f"{name}'s figures are from an earlier run.")
    elif not arguments.peer:
        print(f"{name} was not run: its figures are those recorded in the corpus, on another machine.")
    return int(any(row.ours.problem for row in rows))


if __name__ == "__main__":
    sys.exit(main())
