#!/usr/bin/env python3
"""Triage of a 1 GB log should take at most twice as long as grep with a handful of keywords, in under 100 MiB."""
import random
import sys
import tempfile
from pathlib import Path

from measure import WEFT, compare, verdict

KEYWORDS = "error|timeout|xid|link down|fatal"
ROUTINE = [
    "Jan  1 10:{m:02}:{s:02} gpu{h:03} systemd[1]: Started session-{n}.scope - Session {n} of User train.",
    "Jan  1 10:{m:02}:{s:02} gpu{h:03} kernel: [{n}.000001] audit: type=1400 audit({n}.1:2): op=\"open\" pid={n}",
    "gpu{h:03}:{n}:{n} [{g}] NCCL INFO Channel {s:02}/0 : {g}[{g}] -> {m}[0] via P2P/CUMEM",
    "[rank{m}]: step {n} | loss 2.{n} | grad norm 0.{s} | {n} tokens/s | elapsed time per iteration (ms): {n}.5",
]
FAULTS = [
    "gpu{h:03}:{n}:{n} [{g}] transport/net_ib.cc:1696 NCCL WARN NET/IB : Got completion from peer 10.0.0.2<{n}> "
    "with status=5 opcode=0 len=0 vendor err 249 (Recv)",
    "Jan  1 10:{m:02}:{s:02} gpu{h:03} kernel: [{n}.000001] pcieport 0000:00:03.1: PCIe Bus Error: "
    "severity=Correctable, type=Data Link Layer, (Receiver ID)",
]


def write_log(path: Path, faulty: float) -> None:
    rng = random.Random(1)
    with path.open("w") as file:
        file.writelines(
            rng.choice(FAULTS if rng.random() < faulty else ROUTINE).format(
                m=rng.randrange(60), s=rng.randrange(60), h=rng.randrange(16), g=rng.randrange(8),
                n=rng.randrange(10_000, 60_000)) + "\n"
            for _ in range(400_000))
    # In small pieces, since a child's peak memory starts from this process's.
    with path.open("rb") as source, path.open("ab") as file:
        while file.tell() < 10**9:
            file.write(source.read(1 << 20))


def main(folder: Path) -> bool:
    all_met = True
    log = folder / "large.log"
    for faulty in (0.001, 0.05, 1.0):
        write_log(log, faulty)
        # grep stops at the first match if its output is /dev/null, and is fastest in the C locale.
        grep, weft = compare([["sh", "-c", f"LC_ALL=C grep -ciE '{KEYWORDS}' {log} > {folder}/count"],
                              [WEFT, "triage", log]], lambda: None, 3)
        met = weft.seconds <= 2 * grep.seconds and weft.peak_mib < 100
        all_met &= met
        print(f"{faulty:6.1%} of lines are faults  grep {grep.seconds:.2f} s  weft {weft.seconds:.2f} s  "
              f"ratio {weft.seconds / grep.seconds:.2f}  peak {weft.peak_mib:.0f} MiB  {verdict(met)}")
    return all_met


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(0 if main(Path(scratch)) else 1)
