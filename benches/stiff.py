#!/usr/bin/env python3
"""Print, as Markdown, the time and the width of the bounds for stiff chains of growing size and horizon.

A part wears out in stages, while a switch beside it flips 1,000 times a second. The chance that the part is worn out
at the end has a closed form, which the bounds must contain.
"""

import argparse
import json
import math
import tempfile
from decimal import Decimal, localcontext
from pathlib import Path

from measure import run, table_line

STATES = (12, 200, 1000, 3000)
JUMPS = (10**6, 10**9, 10**12)
FLIPS = 1000
MODEL = """ctmc
module wear
  w : [0..{stages}];
  [] w<{stages} -> {stages}/{horizon} : (w'=w+1);
endmodule
module switch
  s : bool;
  [] true -> {flips} : (s'=!s);
endmodule
P=? [F<={horizon} w={stages}]
"""


def worn_out(stages: int) -> Decimal:
    """The chance that a Poisson count with a mean of `stages` is at least that."""
    with localcontext(prec=40):
        mean = Decimal(stages)
        return 1 - (-mean).exp() * sum(mean**count / math.factorial(count) for count in range(stages))


def measure(binary: Path, folder: Path, states: int, jumps: int) -> str:
    stages = states // 2 - 1
    model = folder / "wear.prism"
    model.write_text(MODEL.format(stages=stages, horizon=f"{jumps / FLIPS:.1f}", flips=FLIPS))
    done = run([str(binary), "check", model.name, "--format", "json", "--threads", "1"], folder, 120)
    if done.status != 0:
        raise SystemExit(f"{states} states, {jumps} jumps: exit status {done.status}\n{done.output}{done.errors}")
    (result,) = json.loads(done.output)["results"]
    low, high = result["bounds"]
    if not low <= worn_out(stages) <= high:
        raise SystemExit(f"{states} states, {jumps} jumps: {low} to {high} misses {worn_out(stages)}")
    return f"{done.cpu_s:.2f} s, {(high - low) / high:.0e}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=Path("target/release/surely"))
    binary = parser.parse_args().binary.resolve()
    print(table_line(["States", *(f"1e{round(math.log10(jumps))} jumps" for jumps in JUMPS)]))
    print(table_line(["---:"] * (1 + len(JUMPS))))
    with tempfile.TemporaryDirectory() as folder:
        for states in STATES:
            cells = [measure(binary, Path(folder), states, jumps) for jumps in JUMPS]
            print(table_line([f"{states:,}", *cells]), flush=True)


if __name__ == "__main__":
    main()
