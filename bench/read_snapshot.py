#!/usr/bin/python3
"""`verify --from` and `triage` should take at most 12 times the CPU of grep on the same snapshot.

Files that people save have no manifest, and so are searched for log lines too. The second line is for those.
"""
import sys
import tempfile
from pathlib import Path

from measure import WEFT, compare, verdict
from verify_scale import write_snapshot

GPUS = 4096


def measure(title: str, spec: Path) -> bool:
    snapshot = spec.parent / "snapshot"
    grep, verify, triage = (figure.cpu_seconds for figure in compare([
        ["grep", "-rciE", "error|fail|down", snapshot],
        [WEFT, "verify", spec, "--from", snapshot, "--format", "json"],
        [WEFT, "triage", snapshot, "--spec", spec, "--format", "json"]], lambda: None, 3))
    met = max(verify, triage) <= 12 * grep
    print(f"{title}  grep {grep:.2f} s of CPU  verify {verify / grep:.1f} x  triage {triage / grep:.1f} x  "
          f"{verdict(met)}")
    return met


def main(folder: Path) -> bool:
    spec, devices = write_snapshot(folder / "fabric", GPUS)
    met = measure(f"{devices} devices", spec)
    for manifest in spec.parent.glob("snapshot/*/manifest.json"):
        manifest.unlink()
    return measure("no manifests", spec) and met


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(0 if main(Path(scratch)) else 1)
