#!/usr/bin/env python3
"""Measures the language server as an editor sees it, over standard input and output, and prints a Markdown table.

The exit status is 1 if a figure misses its target. Memory is read from /proc, so this needs Linux.
"""

import argparse
import json
import math
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, Self

ROOT = Path(__file__).resolve().parent.parent
CAPABILITIES = {
    "textDocument": {"publishDiagnostics": {"versionSupport": True, "relatedInformation": True}},
    "experimental": {"surelyChecks": True},
}
# How long the server waits after a keystroke before it checks.
PAUSE_MILLISECONDS = 250
WORKSPACE_FILES = 5_000
ENDLESS = """model dtmc;
automaton Coin {
  initial mode air { choose { 0.5: goto heads; 0.5: goto tails; } }
  mode heads { skip; }
  mode tails { skip; }
}
check endless: probability(eventually Coin in heads) with { engine: sample, epsilon: 0.000002 };
"""

# A message of the protocol, or a part of one.
Json = dict[str, Any]


class Session:
    """One server with an empty cache, and one file open. With `others`, it first lists that many models beside it."""

    def __init__(self, binary: Path, path: Path, others: int = 0) -> None:
        self.cache = tempfile.TemporaryDirectory()
        environment = {**os.environ, "SURELY_CACHE": self.cache.name}
        self.process = subprocess.Popen([binary, "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment)
        assert self.process.stdin and self.process.stdout
        self.input, self.output = self.process.stdin, self.process.stdout
        self.last_id = 0
        self.version = 0
        self.request("initialize", {"capabilities": CAPABILITIES, "rootUri": path.parent.as_uri()})
        self.send(method="initialized", params={})
        started = time.perf_counter()
        if others:
            self.send(id="discover", method="surely/discover")
        for _ in range(others):
            self.notice("surely/checks", lambda params: params["uri"].endswith(".prism"))
        self.listing_seconds = time.perf_counter() - started
        self.uri = path.as_uri()
        text = path.read_text()
        started = time.perf_counter()
        self.open(self.uri, text)
        self.first_diagnostics = self.diagnostics()
        self.opening_seconds = time.perf_counter() - started

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.input.close()
        self.process.wait()
        self.cache.cleanup()

    def send(self, **message: object) -> None:
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.input.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.input.flush()

    def until(self, wanted: Callable[[Json], bool]) -> Json:
        while True:
            header = self.output.readline()
            if not header:
                sys.exit("the server ended")
            self.output.readline()
            message: Json = json.loads(self.output.read(int(header.split(b":")[1])))
            if wanted(message):
                return message

    def request(self, method: str, params: Json) -> Any:
        self.last_id += 1
        self.send(id=self.last_id, method=method, params=params)
        return self.until(lambda message: message.get("id") == self.last_id and "method" not in message)["result"]

    def notice(self, method: str, wanted: Callable[[Json], bool]) -> Any:
        return self.until(lambda message: message.get("method") == method and wanted(message["params"]))["params"]

    def open(self, uri: str, text: str) -> None:
        document = {"uri": uri, "languageId": "", "version": 0, "text": text}
        self.send(method="textDocument/didOpen", params={"textDocument": document})

    def diagnostics(self) -> list[Json]:
        def current(params: Json) -> bool:
            return params["uri"] == self.uri and params.get("version") == self.version

        return list(self.notice("textDocument/publishDiagnostics", current)["diagnostics"])

    def replace_line(self, line: int, text: str) -> None:
        self.version += 1
        lines = {"start": {"line": line, "character": 0}, "end": {"line": line + 1, "character": 0}}
        document = {"uri": self.uri, "version": self.version}
        changes = [{"range": lines, "text": text + "\n"}]
        self.send(method="textDocument/didChange", params={"textDocument": document, "contentChanges": changes})

    def save(self, uri: str) -> None:
        self.send(method="textDocument/didSave", params={"textDocument": {"uri": uri}})

    def command(self, name: str, argument: Json) -> None:
        self.send(id=name, method="workspace/executeCommand", params={"command": name, "arguments": [argument]})

    def check_state(self, state: str) -> None:
        def reached(check: Json) -> bool:
            return check["state"] == state and not check["stale"]

        self.notice("surely/checks", lambda params: any(map(reached, params["checks"])))

    def resident_megabytes(self) -> float:
        fields = dict(line.split(":", 1) for line in Path(f"/proc/{self.process.pid}/status").read_text().splitlines())
        return int(fields["VmRSS"].split()[0]) / 1024


def long_model(folder: Path) -> Path:
    """1,000 lines, of which the second is the one to edit."""
    lines = ["model hybrid;", "const WAIT = 2;", "var lock: 0..100 = 0;"]
    for i in range(1, 84):
        lines += f"""automaton P{i} {{
  clock x;
  initial mode idle {{
    when lock == 0 do x := 0 goto claim;
  }}
  mode claim {{
    invariant x <= 1;
    do lock := {i}, x := 0 goto test;
  }}
  mode test {{ when x >= WAIT and lock == {i} goto critical; when x >= WAIT and lock != {i} goto idle; }}
  mode critical {{ do lock := 0 goto idle; }}
}}""".splitlines()
    lines.append("check mutex: never P1 in critical and P2 in critical; check start: reachable lock == 0;")
    assert len(lines) == 1000
    path = folder / "long.sure"
    path.write_text("\n".join(lines) + "\n")
    return path


def milliseconds(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return (time.perf_counter() - started) * 1000


def percentile_95(values: list[float]) -> float:
    return sorted(values)[math.ceil(0.95 * len(values)) - 1]


def has_error(diagnostics: list[Json]) -> bool:
    return any(diagnostic["severity"] == 1 for diagnostic in diagnostics)


def typing(binary: Path, path: Path, others: int = 0) -> tuple[float, float, float]:
    """The time to diagnostics over 5,000 edits, of which every fourth leaves an error, and the memory meanwhile.

    The model has a verdict, as it has in use, so each version's meaning is compared with that of the verdict.
    """
    with Session(binary, path, others) as session:
        session.command("surely.run", {"uri": session.uri, "check": "start"})
        session.check_state("holds")
        session.command("surely.stop", {"uri": session.uri})

        def edit(step: int) -> None:
            broken = step % 4 == 1
            session.replace_line(1, f"const WAIT = {step + 2}{' +' if broken else ''};")
            assert has_error(session.diagnostics()) == broken

        times = [milliseconds(partial(edit, step)) for step in range(500)]
        warm = session.resident_megabytes()
        times += [milliseconds(partial(edit, step)) for step in range(500, 5000)]
        return percentile_95(times), warm, session.resident_megabytes()


def opening(binary: Path, path: Path) -> float:
    times = []
    for _ in range(5):
        with Session(binary, path) as session:
            assert not has_error(session.first_diagnostics)
            times.append(session.opening_seconds)
    return statistics.median(times)


def saving(binary: Path, path: Path) -> float:
    line = path.read_text().splitlines().index("const WAIT = 2.1;")
    times = []
    with Session(binary, path) as session:

        def save() -> None:
            session.save(session.uri)
            session.check_state("holds")

        for step in range(20):
            session.replace_line(line, f"const WAIT = 2.{step + 11};")
            session.diagnostics()
            times.append(milliseconds(save))
    return percentile_95(times)


def pausing(binary: Path, path: Path, others: int = 0) -> float:
    """From the end of the pause after a keystroke to the verdict. No text comes twice, so the cache has none."""
    line = path.read_text().splitlines().index("const WAIT = 2.1;")
    with Session(binary, path, others) as session:
        session.save(session.uri)
        session.check_state("holds")

        def keystroke(step: int) -> None:
            session.replace_line(line, f"const WAIT = 2.{step + 11};")
            session.diagnostics()
            session.check_state("holds")

        return percentile_95([milliseconds(partial(keystroke, step)) for step in range(60)]) - PAUSE_MILLISECONDS


def listing(binary: Path, path: Path, others: int) -> float:
    with Session(binary, path, others) as session:
        return session.listing_seconds


def hovering(binary: Path, path: Path) -> float:
    with Session(binary, path) as session:
        busy = path.with_name("endless.sure").as_uri()
        session.open(busy, ENDLESS)
        session.save(busy)
        session.check_state("running")
        time.sleep(1)

        def hover() -> None:
            place = {"textDocument": {"uri": session.uri}, "position": {"line": 1, "character": 7}}
            assert "WAIT" in session.request("textDocument/hover", place)["contents"]["value"]

        times = []
        for _ in range(300):
            times.append(milliseconds(hover))
            time.sleep(0.01)
        return percentile_95(times)


def fill(folder: Path, files: int) -> int:
    """Writes models that each have a property file, and gives their number."""
    for number in range(files // 2):
        Path(folder, f"model{number}.prism").write_text("dtmc module m s : bool; [] true -> (s'=!s); endmodule")
        Path(folder, f"model{number}.props").write_text("P=? [ F s ]")
    return files // 2


def pairing(binary: Path, files: int) -> float:
    """The time to open one model in a folder of many."""
    with tempfile.TemporaryDirectory() as folder:
        fill(Path(folder), files)
        return opening(binary, Path(folder, "model0.prism")) * 1000


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a folder that holds ACCS08.pha at any depth")
    parser.add_argument("--surely", default=ROOT / "target/release/surely", help="the binary to measure")
    arguments = parser.parse_args()
    large = next(arguments.corpus.resolve().rglob("ACCS08.pha"), None)
    if large is None:
        parser.error(f"{arguments.corpus} holds no ACCS08.pha")

    with tempfile.TemporaryDirectory() as folder:
        long = long_model(Path(folder))
        edit, warm, final = typing(arguments.surely, long)
        hover = hovering(arguments.surely, long)
        fischer = Path(shutil.copy(ROOT / "examples/fischer.sure", folder))
        pause = pausing(arguments.surely, fischer)
        others = fill(Path(folder), WORKSPACE_FILES)
        edit_among_many, _, _ = typing(arguments.surely, long, others)
        pause_among_many = pausing(arguments.surely, fischer, others)
        listed = listing(arguments.surely, fischer, others)
    among_many = f"The same in a workspace of {WORKSPACE_FILES:,} files"
    rows = [
        ("Edit to diagnostics on 1,000 lines, 95th percentile", edit, 5, "ms"),
        (among_many, edit_among_many, 5, "ms"),
        ("Keystroke to verdict on `fischer.sure`, past the pause, 95th percentile", pause, 50, "ms"),
        (among_many, pause_among_many, 50, "ms"),
        ("Listing the checks of that workspace", listed, 5, "s"),
        (
            f"Opening `ACCS08.pha` ({large.stat().st_size / 1e6:.0f} MB), median",
            opening(arguments.surely, large),
            1,
            "s",
        ),
        ("Opening a model in a folder of 2,500 files, median", pairing(arguments.surely, 2_500), 25, "ms"),
        ("The same among 25,000 files", pairing(arguments.surely, 25_000), 250, "ms"),
        (
            "Save to verdict on `fischer.sure`, 95th percentile",
            saving(arguments.surely, ROOT / "examples/fischer.sure"),
            300,
            "ms",
        ),
        ("Hover while a check uses every core, 95th percentile", hover, 20, "ms"),
        (f"Growth of memory from edit 500 ({warm:.0f} MB) to edit 5,000", final - warm, 5, "MB"),
    ]
    print("| What | Measured | Target |\n| --- | ---: | ---: |")
    for what, measured, target, unit in rows:
        print(f"| {what} | {measured:.{2 if unit == 's' else 1}f} {unit} | under {target} {unit} |")
    return int(any(measured >= target for _, measured, target, _ in rows))


if __name__ == "__main__":
    sys.exit(main())
