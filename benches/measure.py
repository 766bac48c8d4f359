"""Runs a command, and measures its CPU time and peak memory. Needs Linux and GNU time."""

import os
import signal
import subprocess
import tempfile
import threading
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Run:
    status: int
    output: str
    errors: str
    # User plus system time.
    cpu_s: float


def run(command: list[str], folder: Path, timeout: float) -> Run:
    """Raises TimeoutError after `timeout` seconds of wall time."""
    with (
        tempfile.TemporaryFile("w+", errors="replace") as output,
        tempfile.TemporaryFile("w+", errors="replace") as errors,
    ):
        child = subprocess.Popen(command, cwd=folder, stdout=output, stderr=errors, process_group=0)
        timer = threading.Timer(timeout, os.killpg, (child.pid, signal.SIGKILL))
        timer.start()
        try:
            _, status, usage = os.wait4(child.pid, 0)
        except KeyboardInterrupt:
            os.killpg(child.pid, signal.SIGKILL)
            raise
        finally:
            timer.cancel()
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode == -signal.SIGKILL:
            raise TimeoutError(f"no answer in {timeout:g} s")
        output.seek(0)
        errors.seek(0)
        return Run(child.returncode, output.read(), errors.read(), usage.ru_utime + usage.ru_stime)


def run_with_peak(command: list[str], folder: Path, timeout: float) -> tuple[Run, float]:
    """Also gives the peak resident size in MB."""
    # A child of Python starts with Python's own peak, so GNU time stands between them.
    with tempfile.NamedTemporaryFile("r") as memory:
        done = run(["time", "-f", "%M", "-o", memory.name, *command], folder, timeout)
        return done, int(memory.read().split()[-1]) / 1024


def table_line(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |"
