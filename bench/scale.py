#!/usr/bin/env python3
"""Every offline command should take at most 12 times as long for 8 times the GPUs, in under 1 GiB.

Usage: bench/scale.py [COMMAND...]. The fabrics are those of render_and_prove.py, of 16,384 and 131,072 GPUs. `migrate`
takes at most 32,768, and so is timed at 1,024 and 8,192. `verify`, `triage` and `watch` have benchmarks of their own.
"""
import shutil
import sys
import tempfile
from pathlib import Path

from measure import WEFT, Command, compare, verdict, write_spec

MOST_GROWTH = 12
MOST_MIB = 1024
NICS = {"roft": "ports: 1, speed: 400G", "zcube": "ports: 2, speed: 200G"}


def switches_for(kind: str, gpus: int) -> str:
    """An SN5600, but for a ZCube that is too large for its 256 ports."""
    return "ports: 1024, speed: 200G, os: frr" if kind == "zcube" and gpus > 16384 else "model: sn5600, os: frr"


def commands_for(folder: Path, kind: str, gpus: int) -> dict[str, Command]:
    """`diff` and `migrate` start from a ROFT: one of half the size, or the one that the ZCube replaces."""
    switches = switches_for(kind, gpus)
    spec = write_spec(folder / f"{gpus}.yaml", kind, gpus, NICS[kind], switches)
    old = write_spec(folder / f"old-{gpus}.yaml", "roft", gpus // 2 if kind == "roft" else gpus, NICS[kind], switches)
    out = folder / "out" / str(gpus)
    return {"plan": ["plan", spec, "-o", out],
            "render": ["render", spec, "-o", out],
            "diff": ["diff", old, spec],
            "export": ["export", spec, "-o", out],
            "explain": ["explain", "gpu00001", spec],
            "routes": ["analyze", "routes", spec],
            "traffic": ["analyze", "traffic", spec],
            "compare": ["compare", spec],
            "migrate": ["migrate", old, spec, "-o", out]}


def main(folder: Path, wanted: list[str]) -> bool:
    all_met = True
    for kind in NICS:
        for name in wanted or commands_for(folder, kind, 1024):
            sizes = (1024, 8192) if name == "migrate" else (16384, 131072)
            small, large = compare([[WEFT, *commands_for(folder, kind, gpus)[name]] for gpus in sizes],
                                   lambda: shutil.rmtree(folder / "out", ignore_errors=True))
            ratio = large.seconds / small.seconds
            met = ratio <= MOST_GROWTH and large.peak_mib < MOST_MIB
            all_met &= met
            print(f"{kind:5} {name:7}  {small.seconds:6.2f} s and {large.seconds:6.2f} s  ratio {ratio:4.1f}  "
                  f"of CPU {large.cpu_seconds / small.cpu_seconds:4.1f}  peak {large.peak_mib:4.0f} MiB  "
                  f"{verdict(met)}", flush=True)
    return all_met


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(0 if main(Path(scratch), sys.argv[1:]) else 1)
