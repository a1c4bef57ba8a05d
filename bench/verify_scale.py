#!/usr/bin/python3
"""Verifying 16,384 GPUs should stay under 512 MiB, and 10 times the devices take at most 12 times as long.

The snapshots are the tests' synthetic outputs for a healthy fabric: neighbours, optics, counters and port states of
every device, the hosts' PCI trees and settings, and the switches' running configs and BGP sessions. No two
ports have the same levels or counts.
"""
import csv
import importlib
import json
import random
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from measure import ROOT, WEFT, compare, verdict, write_spec

sys.path.append(str(ROOT / "tests/support"))
cables, hosts, samples = map(importlib.import_module, ("cables", "hosts", "link_samples"))

Row = dict[str, str]
Table = list[tuple[str, str, str]]

RANDOM = random.Random(1)


def levels(lanes: int) -> dict[str, object]:
    def around(value: float, spread: float) -> list[float]:
        return [round(RANDOM.uniform(value - spread, value + spread), 2) for _ in range(lanes)]
    return {"rx": around(0.5, 0.5), "tx": around(1, 0.5), "bias": around(60, 3), "temp": around(45, 5)[0]}


def counts() -> dict[str, int]:
    return {"rx_packets_phy": RANDOM.randrange(10 ** 9, 10 ** 10), "rx_bits_phy": RANDOM.randrange(10 ** 15, 10 ** 16)}


def manifest(device: str, files: Row) -> str:
    """The checksums are made up. weft only looks for one file's in another."""
    return json.dumps({"format": 1, "kind": "weft-snapshot", "device": device, "commands": [
        {"command": name, "file": name, "status": 0, "time": 1.8e9, "lines": text.count("\n"), "checksum": f"{n:016x}"}
        for n, (name, text) in enumerate(files.items())]}, indent=2)


def rows(path: Path) -> list[Row]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def switch_files(table: Table, asns: Row, rendered: Path) -> Row:
    ports = [port for port, _, _ in table]
    peers = {port: {"state": "Established", "remoteAs": int(asns[peer])} for port, peer, _ in table if peer in asns}
    return {"config": (rendered / "config_db.json").read_text(),
            "frr": "Current configuration:\n!\nfrr version 10.0.1\n" + (rendered / "frr.conf").read_text() + "end\n",
            "bgp": json.dumps({"ipv4Unicast": {"routerId": "192.0.2.1", "as": 1, "peers": peers}}),
            "ports": "  Interface  Lanes  Speed  MTU  FEC  Alias  Vlan  Oper  Admin  Type  Asym PFC\n" + "".join(
                f"  {port}  0,1  400G  9000  rs  etp1a  routed  up  up  OSFP  N/A\n" for port in ports),
            "optics": "".join(samples.sonic(port, **levels(8)) for port in ports)}


def write_snapshot(folder: Path, gpus: int) -> tuple[Path, int]:
    folder.mkdir()
    spec = write_spec(folder / "spec.yaml", "roft", gpus, "ports: 1, speed: 400G",
                      "ports: 256, speed: 400G, os: sonic")
    for command in ("plan", "render"):
        subprocess.run([WEFT, command, spec, "-o", folder / command], check=True, capture_output=True)
    tables: dict[str, Table] = defaultdict(list)
    for link in rows(folder / "plan/links.csv"):
        for near, far in ("a", "b"), ("b", "a"):
            tables[link[near + "_device"]].append((link[near + "_port"], link[far + "_device"], link[far + "_port"]))
    addresses: dict[str, list[Row]] = defaultdict(list)
    for row in rows(folder / "plan/addresses.csv"):
        addresses[row["device"]] += [row] if row["nic"] else []
    asns = {row["device"]: row["asn"] for row in rows(folder / "plan/devices.csv") if row["kind"] == "switch"}
    for device, table in tables.items():
        files = switch_files(table, asns, folder / "render" / device) if device in asns else hosts.host_files(
            addresses[device]) | {"optics": "".join(samples.ethtool(port, **levels(4)) for port, _, _ in table)}
        files["lldp"] = cables.json0(table)
        files["counters"] = "".join(samples.counters(port, **counts()) for port, _, _ in table)
        files["manifest.json"] = manifest(device, files)
        (folder / "snapshot" / device).mkdir(parents=True)
        for name, text in files.items():
            (folder / "snapshot" / device / name).write_text(text)
    return spec, len(tables)


def main(folder: Path) -> bool:
    fabrics = [write_snapshot(folder / str(gpus), gpus) for gpus in (1536, 16384)]
    small, large = compare([[WEFT, "verify", spec, "--from", spec.parent / "snapshot", "--format", "json"]
                            for spec, _ in fabrics], lambda: None, 3)
    devices = fabrics[1][1] / fabrics[0][1]
    ratio = large.seconds / small.seconds
    met = ratio <= 1.2 * devices and large.peak_mib < 512
    print(f"{fabrics[0][1]} devices {small.seconds:.2f} s  {fabrics[1][1]} devices ({devices:.1f} times) "
          f"{large.seconds:.2f} s  ratio {ratio:.1f}  peak {large.peak_mib:.0f} MiB  {verdict(met)}")
    return met


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(0 if main(Path(scratch)) else 1)
