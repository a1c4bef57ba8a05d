#!/usr/bin/env python3
"""On loopback, with the ICRC on, the reference transport should move at least 3 times iperf3's UDP rate at the same
packet size, with a median latency of at most 1.25 times sockperf's. It needs iperf3 and sockperf."""
import json
import re
import socket
import statistics
import subprocess
import sys
import time

from measure import WEFT, Command, verdict

ROUNDS = 5
SECONDS = "2"
DATAGRAM = "4112"


def output(command: Command) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def against(server: list[str], client: list[str]) -> str:
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = ["-p", str(free.getsockname()[1])]
    with subprocess.Popen(server + port, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as serving:
        try:
            time.sleep(0.5)
            return output(client + port)
        finally:
            serving.terminate()


def iperf3_gbps() -> float:
    """What was sent, whether or not it arrived: the higher figure."""
    report = against(["iperf3", "-s", "-B", "127.0.0.1"],
                     ["iperf3", "-c", "127.0.0.1", "-u", "-b", "0", "-l", DATAGRAM, "-t", SECONDS, "-J"])
    return float(json.loads(report)["end"]["sum"]["bits_per_second"]) / 1e9


def sockperf_us() -> float:
    report = against(["sockperf", "server", "-i", "127.0.0.1"],
                     ["sockperf", "ping-pong", "-i", "127.0.0.1", "-m", "64", "-t", SECONDS])
    return float(re.findall(r"percentile 50.000 =\s*([\d.]+)", report)[0])


def weft(figure: str, *words: str) -> float:
    report = output([WEFT, "probe", *words, "--loopback", "--duration", SECONDS + "s", "--format", "json"])
    return float(json.loads(report)["results"][0][figure])


def main() -> bool:
    ceiling = WEFT.parent / "tests/socket_ceiling"
    rounds = [(iperf3_gbps(), weft("gbps", "bandwidth"), weft("gbps", "bandwidth", "--size", "1M"),
               float(output([ceiling])), sockperf_us(), weft("p50_us", "latency", "--size", "64"))
              for _ in range(ROUNDS)]
    udp, ours, large, raw, ping, latency = (float(statistics.median(column)) for column in zip(*rounds))
    print(f"bandwidth  iperf3 {udp:.1f} Gb/s  weft {ours:.1f} Gb/s  ratio {ours / udp:.2f}  {verdict(ours >= 3 * udp)}")
    print(f"           bare socket with segmentation offload {raw:.1f} Gb/s, of which weft reaches {ours / raw:.0%}, "
          f"and {large / raw:.0%} with messages of 1 MiB")
    print(f"latency    sockperf {ping:.1f} us  weft {latency:.1f} us  ratio {latency / ping:.2f}  "
          f"{verdict(latency <= 1.25 * ping)}")
    return ours >= 3 * udp and latency <= 1.25 * ping


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
