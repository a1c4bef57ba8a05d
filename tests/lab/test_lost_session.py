"""FRR before 10.0 loses a session if bgpd's VNC client hears late of a link that went down. The lab gets it back."""
import pytest

from harness import write_spec
from labs import eventually, running

# zebra has a thread for each client, started in the order of `show zebra client summary`. This holds the one of VNC
# while a port bounces and its session returns.
LATE_NEWS = r"""
import ctypes, pathlib, subprocess, sys, time

def sh(command):
    return subprocess.run(command, shell=True, check=True, capture_output=True, text=True).stdout

port = sys.argv[1]
clients = [line.split()[0] for line in sh("vtysh -c 'show zebra client summary'").splitlines()[2:-1]]
tasks = pathlib.Path("/proc", sh("cat /run/frr/zebra.pid").strip(), "task")
threads = sorted(int(task.name) for task in tasks.iterdir() if (task / "comm").read_text() == "zebra_apic\n")
PTRACE_SEIZE, PTRACE_INTERRUPT = 0x4206, 0x4207
for request in PTRACE_SEIZE, PTRACE_INTERRUPT:
    assert ctypes.CDLL(None).ptrace(request, threads[clients.index("vnc")], None, None) == 0
sh(f"ip link set {port} down; sleep 1; ip link set {port} up; sleep 1")
while "BGP state = Established" not in sh(f"vtysh -c 'show bgp neighbors {port}'"):
    time.sleep(0.25)
"""


def test_a_session_whose_neighbour_bgpd_forgot_comes_back(tmp_path):
    with running(write_spec(tmp_path, topology="kind: zcube, nics_per_switch: 2", names="gpu[1-2]", gpus=2)) as lab:
        link = next(link for link in lab.links if not link["nic"])
        switch, port = link["a_device"], link["a_port"]
        if "vnc" not in lab.sh(switch, "vtysh -c 'show zebra client summary'"):
            pytest.skip("this FRR has no VNC client")
        lab.sh(switch, f"timeout 60 /usr/bin/python3 - {port} <<'END'\n{LATE_NEWS}END")
        # On a busy machine, that may have outlasted the lab's interest in the bounce.
        lab.sh(switch, "ip link set lo alias changed")
        assert eventually(lambda: f"bouncing {port}" in lab.sh(switch, "cat /var/log/revive_sessions.log"))
        assert eventually(lambda: "BGP state = Established" in lab.sh(switch, f"vtysh -c 'show bgp neighbors {port}'"))
