#!/usr/bin/python3
"""A round of `watch --from` should take at most 15 times the CPU of `grep -rc` on its snapshot.

Usage: bench/watch_round.py [GPUS]. The first round has no baseline to read, so the figure is that of the second: a run
of two rounds less a run of one.
"""
import sys
import tempfile
from pathlib import Path

from measure import WEFT, compare, verdict
from verify_scale import write_snapshot

MOST_CPU = 15


def main(folder: Path, gpus: int) -> bool:
    spec, devices = write_snapshot(folder / "fabric", gpus)
    snapshot = spec.parent / "snapshot"
    metrics = folder / "weft.prom"
    watch: list[str | Path] = [WEFT, "watch", spec, "--from", snapshot, "--textfile", metrics, "--no-history"]
    grep, one, two = compare([["grep", "-rc", "error", snapshot],
                              *([*watch, "--interval", "10ms", "--count", count] for count in "12")], lambda: None, 3)
    cpu_seconds = two.cpu_seconds - one.cpu_seconds
    met = cpu_seconds <= MOST_CPU * grep.cpu_seconds
    print(f"{devices} devices  grep {grep.cpu_seconds:.2f} s of CPU  a round {two.seconds - one.seconds:.1f} s, and "
          f"{cpu_seconds:.1f} s of CPU  ratio {cpu_seconds / grep.cpu_seconds:.1f}  peak {two.peak_mib:.0f} MiB  "
          f"metrics {metrics.stat().st_size / 1e6:.1f} MB  {verdict(met)}")
    return met


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(0 if main(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 16384) else 1)
