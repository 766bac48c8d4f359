#!/usr/bin/env python3
"""Print, as Markdown, how many PRISM cases `surely convert` converts, whether any answer changes, and what it costs in time.

CORPUS is a manifest with one JSON object a line: `id`, `suite`, and `args`, which follow `surely check`, are relative to
the manifest and pick one property by its index. Each model is converted whole. A case is converted if its property became
a check, and keeps its answer if both files give one verdict and bounds that meet. Exit status 1 if an answer changes.
"""

import argparse
import json
import math
import re
import statistics
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from measure import Run, run, table_line

Json = dict[str, Any]

SUITES = ("prism-exact", "prism-tests")
TIMED_SUITE = "prism-exact"
TIMEOUT_S = 300
PROPERTY = re.compile(r"^(?:check |// This property is not converted: (.*)\.\r?$)", re.MULTILINE)


@dataclass(frozen=True)
class Case:
    name: str
    suite: str
    files: tuple[str, ...]
    constants: tuple[str, ...]
    # Counts from 1.
    index: int
    flags: tuple[str, ...]


def read_case(line: Json) -> Case:
    args: list[str] = line["args"]
    first_flag = next(position for position, word in enumerate(args) if word.startswith("--"))
    flags = dict(zip(args[first_flag::2], args[first_flag + 1 :: 2], strict=True))
    index = int(flags.pop("--property"))
    constants = ("--const", flags.pop("--const")) if "--const" in flags else ()
    others = tuple(word for flag in flags.items() for word in flag)
    return Case(line["id"], line["suite"], tuple(args[:first_flag]), constants, index, others)


class Bench:
    def __init__(self, binary: Path, corpus: Path, scratch: Path) -> None:
        self.binary, self.corpus, self.scratch = str(binary), corpus, scratch
        self.conversions: dict[tuple[str, ...], tuple[Run, Path]] = {}

    def counterpart(self, case: Case) -> list[str] | str:
        """The arguments that check the converted case, or why there are none."""
        key = case.files + case.constants
        if key not in self.conversions:
            path = self.scratch / f"{len(self.conversions)}.sure"
            self.conversions[key] = run([self.binary, "convert", *key, "-o", str(path)], self.corpus, TIMEOUT_S), path
        done, path = self.conversions[key]
        if done.status not in (0, 2, 3):
            raise SystemExit(f"{case.name}: exit status {done.status}\n{done.errors}")
        if done.status == 2:
            return done.errors.splitlines()[0].split(": ", 1)[-1]
        reasons: list[str] = PROPERTY.findall(path.read_text())[: case.index]
        return reasons[-1] or [str(path), "--property", str(reasons.count(""))]

    def check(self, arguments: list[str], case: Case) -> tuple[Json, float]:
        command = [self.binary, "check", *arguments, *case.flags, "--format", "json", "--threads", "1"]
        done = run(command, self.corpus, TIMEOUT_S)
        results = json.loads(done.output)["results"]
        return results[0] if results else {"verdict": "error"}, done.cpu_s


def same_answer(old: Json, new: Json) -> bool:
    if old["verdict"] != new["verdict"]:
        return False
    if old["verdict"] != "value":
        return True
    (old_low, old_high), (new_low, new_high) = (map(float, result["bounds"]) for result in (old, new))
    # A constant of PRISM is a double, and so may be one rounding away from the exact number.
    meet = max(old_low, new_low) <= min(old_high, new_high) or math.isclose(old_low, new_low, rel_tol=1e-15)
    return meet and math.isclose(float(old["value"]), float(new["value"]), rel_tol=1e-5, abs_tol=1e-12)


def print_tables(outcomes: Counter[tuple[str, str]], times: dict[str, tuple[float, float]]) -> None:
    print(table_line(["Suite", "Cases", "Converted", "Share", "Changed answers"]))
    print(table_line(["---", *["---:"] * 4]))
    for title, suites in [*((f"`{suite}`", (suite,)) for suite in SUITES), ("Both", SUITES)]:
        same, changed, refused = (sum(outcomes[s, kind] for s in suites) for kind in ("same", "changed", "refused"))
        if cases := same + changed + refused:
            print(table_line([title, str(cases), str(same + changed), f"{1 - refused / cases:.1%}", str(changed)]))
    if times:
        print("\n" + table_line(["Case", "PRISM s", "`.sure` s", "Ratio"]))
        print(table_line(["---", *["---:"] * 3]))
        ratios = {name.removeprefix("exact-"): new / old for name, (old, new) in times.items()}
        for (name, ratio), (old, new) in zip(ratios.items(), times.values(), strict=True):
            print(table_line([f"`{name}`", f"{old:.3f}", f"{new:.3f}", f"{ratio:.2f}×"]))
        worst = max(ratios, key=lambda name: ratios[name])
        mean = statistics.geometric_mean(ratios.values())
        print(f"\nThe geometric mean is {mean:.2f}×, and the greatest ratio is {ratios[worst]:.2f}×, on `{worst}`.")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path, metavar="CORPUS")
    parser.add_argument("--binary", type=Path, default=Path("target/release/surely"))
    parser.add_argument("--suite", choices=SUITES, action="append", help="only this suite")
    parser.add_argument("--match", default="", help="only ids that match this regular expression")
    parser.add_argument("--runs", type=int, default=3, help=f"of each case of {TIMED_SUITE}; the least time counts")
    options = parser.parse_args()
    lines = map(json.loads, options.corpus.read_text().splitlines())
    wanted = (it for it in lines if it["suite"] in (options.suite or SUITES) and re.search(options.match, it["id"]))

    outcomes: Counter[tuple[str, str]] = Counter()
    times: dict[str, tuple[float, float]] = {}
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options.binary.resolve(), options.corpus.parent, Path(scratch))
        for case in map(read_case, wanted):
            original = [*case.files, *case.constants, "--property", str(case.index)]
            counterpart = bench.counterpart(case)
            if isinstance(counterpart, str):
                outcomes[case.suite, "refused"] += 1
                verdict = bench.check(original, case)[0]["verdict"]
                print(f"refused {case.name} (the original gives: {verdict}): {counterpart}", file=sys.stderr)
                continue
            runs = options.runs if case.suite == TIMED_SUITE else 1
            # In turns, so that a change in the machine's load meets both alike.
            pairs = [(bench.check(original, case), bench.check(counterpart, case)) for _ in range(runs)]
            (old, _), (new, _) = pairs[0]
            is_same = same_answer(old, new)
            outcomes[case.suite, "same" if is_same else "changed"] += 1
            if not is_same:
                print(f"CHANGED {case.name}: {old.get('summary')} became {new.get('summary')}", file=sys.stderr)
            if case.suite == TIMED_SUITE:
                times[case.name] = min(pair[0][1] for pair in pairs), min(pair[1][1] for pair in pairs)
    print_tables(outcomes, times)
    return int(not outcomes or any(kind == "changed" for _, kind in outcomes))


if __name__ == "__main__":
    sys.exit(main())
