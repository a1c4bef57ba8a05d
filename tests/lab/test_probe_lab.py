import contextlib
import json
import os
import pty
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from harness import FIXTURES, WEFT, portable_weft, run, weft, weft_json
from labs import eventually, running


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    spec = shutil.copy(FIXTURES / "v1/tiny.yaml", tmp_path_factory.mktemp("probe"))
    with running(Path(spec)) as up:
        up.across = ("--spec", up.spec, "--lab", "--devices", "gpu[1-2]")
        yield up


def ranks_alive(lab):
    """Of this lab alone, which has a PID namespace of its own."""
    return lab.sh("gpu1", "cat /proc/[0-9]*/cmdline 2>/dev/null | tr '\\0' ' ' | grep -o 'weft probe ran[k]' | wc -l")


@pytest.mark.parametrize("workload", ["bandwidth", "allreduce"])
def test_a_probe_crosses_the_fabric_between_the_planned_addresses(lab, tmp_path, workload):
    answer = weft_json("probe", workload, *lab.across, "--size", "64K", "--iterations", 20, "--verify", "-o", tmp_path)
    assert [rank["name"] for rank in answer["ranks"]] == ["gpu1", "gpu2"]
    assert all(f"on {nic['ip']}," in rank["description"] for nic, rank in zip(lab.nics, answer["ranks"]))
    assert answer["results"][0]["verified"] >= 20
    assert "rcvd_pkts" in (tmp_path / "after/gpu2/hw_counters.txt").read_text()


def test_what_is_missing_on_the_hosts_is_named(lab):
    assert "--remote-weft" in weft("probe", "latency", *lab.across, "--remote-weft", "/absent/weft", code=1).stderr
    assert "no RDMA device" in weft("probe", "latency", *lab.across, "--transport", "verbs", code=1).stderr
    assert "has no rail 1" in weft("probe", "latency", *lab.across, "--rail", 1, code=2).stderr


def test_nothing_runs_on_after_an_interruption(lab):
    with subprocess.Popen([WEFT, "probe", "latency", *lab.across, "--duration", "5m"], stderr=subprocess.PIPE) as probe:
        try:
            assert eventually(lambda: int(ranks_alive(lab)) >= 2)
        finally:
            probe.send_signal(signal.SIGINT)
        assert b"interrupted" in probe.communicate(timeout=30)[1]
    assert eventually(lambda: int(ranks_alive(lab)) == 0)


LACKING = ("--remote-weft", "/absent/weft")
HOSTS = ("gpu1", "gpu2")


@pytest.fixture
def bare(lab):
    """The lab's hosts share this machine's /tmp, so here it is noexec for them, and copies go to their own /var/tmp."""
    for host in HOSTS:
        lab.sh(host, "mount --bind /tmp /tmp; mount -o remount,bind,noexec /tmp")
    yield lab
    for host in HOSTS:
        lab.sh(host, "umount -l /tmp")


def copies(lab):
    """The mode of each folder that holds one."""
    return "".join(lab.sh(host, "stat -c %a /var/tmp/weft-* 2>/dev/null || :") for host in HOSTS).split()


@contextlib.contextmanager
def replaced(lab, path, script):
    lab.sh("gpu2", f"printf '#!/bin/sh\\n%s\\n' '{script}' >/var/stand-in; chmod 755 /var/stand-in;"
                   f"mount --bind /var/stand-in {path}")
    try:
        yield
    finally:
        lab.sh("gpu2", f"umount {path}")


def test_a_mesh_brings_the_portable_weft_along_and_takes_it_away(bare, tmp_path):
    run(portable_weft(), "probe", "mesh", bare.spec, "--lab", *LACKING, "--copy-weft", "--packets", 30, "-o", tmp_path,
        code=None)
    head, *flows = map(json.loads, (tmp_path / "mesh.jsonl").read_text().splitlines())
    assert head["silent"] == {} and {flow["small_received"] for flow in flows} == {30}
    assert copies(bare) == []


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_copies_are_private_and_go_after_ctrl_c_or_a_lost_connection(bare, ending):
    command = [portable_weft(), "probe", "latency", *bare.across, *LACKING, "--copy-weft", "--duration", "5m"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as probe:
        try:
            assert eventually(lambda: int(ranks_alive(bare)) >= 2)
            assert copies(bare) == ["700", "700"]
            if ending == signal.SIGKILL:  # As on a busy host, the ranks are slow to end.
                bare.sh("gpu1", "pkill -STOP -f '^/var/tmp/weft-.* probe rank'")
        finally:
            probe.send_signal(ending)
    assert eventually(lambda: copies(bare) == [])


@pytest.mark.parametrize("reply, code", [(b"y\n", 0), (b"\n", 1)])
def test_a_user_at_a_terminal_is_asked(bare, reply, code):
    ours, theirs = pty.openpty()
    os.write(ours, reply)
    command = ["setsid", "--wait", "--ctty", portable_weft(), "probe", "latency", *bare.across, *LACKING,
               "--iterations", "5"]
    assert subprocess.run(command, stdin=theirs, stderr=theirs, stdout=subprocess.DEVNULL).returncode == code
    os.close(theirs)
    shown = b""
    with open(ours, "rb", buffering=0) as terminal, contextlib.suppress(OSError):
        while piece := terminal.read(65536):
            shown += piece
    assert b"weft is missing on gpu[1-2]. Copy it" in shown and copies(bare) == []


@pytest.mark.parametrize("path, script, complaint", [
    ("/usr/bin/uname", "echo Linux riscv64", "and is 'Linux riscv64' while"),
    ("/usr/bin/gzip", "head -c 99999 | busybox gzip -dc", "did not arrive whole"),
    # The usual build needs this library.
    ("$(realpath /usr/lib/*/libyaml-cpp.so)", "", "this build of weft does not run there")])
def test_a_copy_that_cannot_run_is_refused_and_removed(bare, path, script, complaint):
    with replaced(bare, path, script):
        said = weft("probe", "latency", *bare.across, *LACKING, "--copy-weft", code=1).stderr
    assert "gpu2: " in said and complaint in said and copies(bare) == []
