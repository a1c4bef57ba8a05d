"""Host checks on third-party captures, and on a synthetic host with one thing wrong at a time."""
import gzip
import shutil
import xml.etree.ElementTree as ElementTree

import pytest
from harness import SHARED, needs_shared, program, run, weft, weft_json, write_spec
from hosts import healthy_host

SAMPLES = SHARED / "samples/hosts"


def alarms(answer):
    return [finding for finding in answer["findings"] if finding["severity"] in ("error", "warning")]


def judge(path, *more, code=None):
    return weft_json("verify", "hosts", *more, "--from", path, code=code)


def subjects(answer, id):
    return sorted(finding["port"] or "" for finding in alarms(answer) if finding["id"] == id)


def passed(answer):
    return {check["check"]: check["passed"] for check in answer["checks"]}


@needs_shared
def test_the_healthy_server_raises_no_alarm():
    answer = judge(SAMPLES / "lspci/h100x8-cx7x8.vvv.txt.gz", code=3)
    assert alarms(answer) == []
    assert {"gpu-distance": 8, "max-read-request": 8, "max-payload": 8, "acs": 16}.items() <= passed(answer).items()


@needs_shared
def test_the_workstation_gives_its_known_answers():
    answer = judge(SAMPLES / "rtx6000x4-cx7x2", code=1)
    assert subjects(answer, "gpu-nic-distance") == ["GPU0", "GPU1", "GPU2", "GPU3"]
    assert subjects(answer, "pcie-max-read-request") == ["0000:21:00.0", "0000:81:00.0"]
    assert len(subjects(answer, "link-down")) == 4 and len(subjects(answer, "mtu-mismatch")) == 2
    assert subjects(answer, "pcie-link-degraded") == subjects(answer, "numa-misaligned") == []


@needs_shared
@pytest.mark.parametrize("sample, expected", [
    ("lspci/cx3pro-and-root-port.xxxx.txt", {"acs-redirect", "pcie-max-read-request"}),
    ("ethtool/mlx5-2018.txt", {"pfc-mismatch", "global-pause"}),
    ("pollara", {"speed-mismatch", "mtu-mismatch"}),
    ("topology/nvidia-smi-topo-m-igx.txt", set()),
    ("topology/nccl-azure-ndv5.xml", set()),
    ("topology/rccl-topo_8p_940.xml", set()),
    ("lspci/intel-82576.xxxx.txt", set()),
    ("sysfs/h100-infiniband-class.tar.gz", {"rdma-unavailable"}),
])
def test_samples_give_their_known_answers(sample, expected):
    assert {finding["id"] for finding in alarms(judge(SAMPLES / sample))} == expected


@needs_shared
@pytest.mark.parametrize("sample", sorted(path.name for path in SAMPLES.glob("lspci/*xxxx*")))
def test_config_space_is_decoded_as_lspci_decodes_it(sample, tmp_path):
    data = (SAMPLES / "lspci" / sample).read_bytes()
    text = (gzip.decompress(data) if sample.endswith(".gz") else data).decode()
    (tmp_path / "hex").write_text("".join(line for line in text.splitlines(True) if not line.startswith("\t")))
    (tmp_path / "words").write_text(run(program("lspci"), "-F", tmp_path / "hex", "-vvv", "-nn").stdout)
    ours, theirs = (weft_json("inspect", tmp_path / name)["records"] for name in ("hex", "words"))
    compared = [(name, value, mine.get(name)) for mine, other in zip(ours, theirs, strict=True)
                for name, value in other.items()]
    assert [row for row in compared if row[1] != row[2]] == []
    assert "max_read_request" in {row[0] for row in compared}


@needs_shared
def test_the_tree_view_gives_the_same_distances_as_nvidia_smi():
    answer = judge(SAMPLES / "rtx6000x4-cx7x2/lspci-tv.txt")
    assert [finding["observed"] for finding in alarms(answer)] == ["NODE"] * 4


@pytest.fixture
def fleet(tmp_path):
    spec = write_spec(tmp_path, topology="kind: roft", names="gpu[1-4]", gpus=2, nic="ports: 1, speed: 400G",
                      switches="ports: 8, speed: 400G, os: frr")
    weft("plan", spec, "-o", tmp_path / "plan")
    for number in range(1, 5):
        healthy_host(tmp_path / f"snapshot/gpu{number}", tmp_path / "plan")
    return spec, tmp_path / "snapshot"


def edit(folder, old, new):
    changed = [path for path in folder.iterdir() if old in path.read_text()]
    assert changed, old
    for path in changed:
        path.write_text(path.read_text().replace(old, new))


def test_a_ready_fleet_passes_with_and_without_a_spec(fleet):
    spec, snapshot = fleet
    assert judge(snapshot, spec, code=0)["findings"] == judge(snapshot, code=0)["findings"] == []


def test_node_problem_detector_gets_one_line_and_never_ok_for_unknown(fleet):
    spec, snapshot = fleet

    def condition(code):
        (line,) = weft("verify", "hosts", spec, "--from", snapshot, "--format", "npd", code=code).stdout.splitlines()
        return line
    assert condition(0) == "ready for RoCE"
    shutil.rmtree(snapshot / "gpu2")
    assert "gpu2" in condition(3)
    edit(snapshot / "gpu1", "mtu 9000", "mtu 4096")
    edit(snapshot / "gpu1", "encoding: RS", "encoding: Off")
    assert condition(1).startswith("fec-mismatch: gpu1 ") and condition(1).endswith("; also mtu-mismatch")
    shutil.rmtree(snapshot)
    assert condition(3).startswith("not checked: ")


FAULTS = [
    ("link-down", "LOWER_UP", "NO-CARRIER"),
    ("speed-mismatch", "Speed: 400000Mb/s", "Speed: 100000Mb/s"),
    ("fec-mismatch", "encoding: RS", "encoding: Off"),
    ("mtu-mismatch", "mtu 9000", "mtu 4096"),
    ("mtu-mismatch", "active_mtu: 4096 (5)", "active_mtu: 2048 (4)"),
    ("address-mismatch", "inet 1", "inet 2"),
    ("gid-mismatch", "RoCE v2", "RoCE v1"),
    ("gid-mismatch", "NCCL_IB_TC=106", "NCCL_IB_TC=106\nNCCL_IB_GID_INDEX=0"),
    ("rdma-unavailable", "link_layer: Ethernet", "link_layer: InfiniBand"),
    ("pfc-mismatch", "0 0 0 1 0 0 0 0", "0 0 0 0 1 0 0 0"),
    ("global-pause", "TX: off", "TX: on"),
    ("dscp-mismatch", "trust state: dscp", "trust state: pcp"),
    ("dscp-mismatch", "prio:3 dscp:31", "prio:2 dscp:31"),
    ("roce-lossy-priority", "NCCL_IB_TC=106", "NCCL_IB_TC=26"),
    ("dcqcn-off", "roce_rp/enable/3:1", "roce_rp/enable/3:0"),
    ("pcie-max-read-request", "MaxReadReq 4096", "MaxReadReq 512"),
    ("pcie-max-payload", "MaxPayload 256", "MaxPayload 128"),
    ("pcie-link-degraded", "Width x16 (upstream)", "Width x8 (downgraded)"),
    ("pcie-link-degraded", "Speed 32GT/s, Width x16 (nic)", "Speed 16GT/s, Width x16"),
    ("pcie-link-degraded", "Width x16 (gpu)", "Width x4"),
    ("pcie-aspm", "ASPM Disabled", "ASPM L1 Enabled"),
    ("acs-redirect", "ReqRedir-", "ReqRedir+"),
    ("iommu-translation", "type:identity", "type:DMA-FQ"),
    ("gpudirect-unavailable", "Open Kernel Module for x86_64", "x86_64 Kernel Module"),
    ("memlock-limit", "-l) unlimited", "-l) 64"),
    ("cq-depth", "max_cqe: 4194303", "max_cqe: 1024"),
    ("sysctl-mismatch", "all.arp_ignore = 0", "all.arp_ignore = 8"),
    ("sysctl-mismatch", "numa_balancing = 0", "numa_balancing = 1"),
    ("firmware-mismatch", "28.41.1000", "28.39.1002"),
    ("odd-one-out", "6.8.0-45", "6.8.0-31"),
    ("nccl-environment", "NCCL_IB_TC=106", "NCCL_IB_TC=106\nNCCL_IB_DISABLE=1"),
    ("nccl-environment", "NCCL_IB_TC=106", "NCCL_IB_TC=106\nNCCL_IB_HCA==mlx5_0,mlx5_7"),
]


@pytest.mark.parametrize("id, old, new", FAULTS)
def test_one_fault_gives_one_id_on_one_host(fleet, id, old, new):
    spec, snapshot = fleet
    edit(snapshot / "gpu3", old, new)
    found = [each for each in alarms(judge(snapshot, spec)) if each["id"] != "odd-one-out" or id == each["id"]]
    assert {(finding["id"], finding["device"]) for finding in found} == {(id, "gpu3")}
    assert all(finding["expected"] and finding["observed"] and finding["fix"] for finding in found)
    assert {finding["basis"] for finding in found} == {"state"}


def test_the_chain_from_tos_to_pfc_is_followed_without_a_spec(fleet):
    edit(fleet[1] / "gpu1", "NCCL_IB_TC=106", "NCCL_IB_TC=26")
    finding = alarms(judge(fleet[1] / "gpu1", code=1))[0]
    assert "ToS 26 is DSCP 6, on priority 0" in finding["summary"] and "NCCL_IB_TC=106" in finding["fix"]


def test_equal_findings_fold_and_their_fixes_make_a_script(fleet, tmp_path):
    spec, snapshot = fleet
    for host in ("gpu1", "gpu2", "gpu4"):
        edit(snapshot / host, "TX: off", "TX: on")
    text = weft("verify", "hosts", spec, "--from", snapshot, "--fix-script", tmp_path / "fix.sh", code=1).stdout
    assert text.count("[global-pause]") == 1 and "gpu[1-2,4] rail0p1,rail1p1: link-wide pause is on" in text
    assert "Expected off; observed on" in text and "Why: " in text
    run(program("shellcheck"), tmp_path / "fix.sh")
    assert "gpu1 | gpu2 | gpu4)\n" in (tmp_path / "fix.sh").read_text()
    assert "  ethtool -A rail1p1 rx off tx off\n" in (tmp_path / "fix.sh").read_text()
    assert run("sh", tmp_path / "fix.sh", "gpu3").stdout == "nothing to do on gpu3\n"


def test_pensando_cards_are_judged_by_nicctl_alone(tmp_path):
    (tmp_path / "paste").write_text(
        "$ ethtool -i eth0\ndriver: ionic\nversion: 25.08\nfirmware-version: 1.117\nbus-info: 0000:44:00.0\n"
        "$ ethtool -a eth0\nPause parameters for eth0:\nRX: on\nTX: on\n"
        '$ nicctl show card -j\n{"nic": [{"id": "a1", "eth_bdf": "0000:44:00.0"}]}\n'
        "$ nicctl show qos\nNIC : a1 (0000:41:00.0)\n  Classification type : DSCP\n"
        "  DSCP : 0-25, 27-63 ==> priority : 0\n  DSCP : 26 ==> priority : 3\n  PFC priority bitmap : 0x0\n")
    (finding,) = alarms(judge(tmp_path / "paste"))
    assert (finding["id"], finding["port"]) == ("pfc-mismatch", "eth0") and "nicctl update qos pfc" in finding["fix"]


def test_what_a_cut_or_absent_file_held_is_unknown(fleet):
    spec, snapshot = fleet
    shutil.rmtree(snapshot / "gpu2")
    qos = snapshot / "gpu1/qos.txt"
    qos.write_text(qos.read_text().split("enabled")[0])
    cut, absent = judge(snapshot, spec, code=3)["findings"]
    assert cut["device"] == "gpu1" and "pfc" in cut["summary"] and "cut short" in cut["evidence"][0]["text"]
    assert absent["device"] == "gpu2"


def test_a_terminal_paste_reads_like_the_files(fleet):
    folder = fleet[1] / "gpu1"
    clean = judge(folder, code=0)["checks"]
    text = "".join("$ cat\n" + path.read_text() for path in folder.iterdir())
    text = text.replace("$ ", "\x1b]0;title\x07\x1b[01;32mroot@gpu1\x1b[00m:~# ")
    text = text.replace("\tLnkSta", "--More--\tLnkSta").replace("\tDevCtl", "--more--\tDevCtl").replace(
        "\tLnkCap", " --MORE-- \tLnkCap")
    (folder.parent / "paste.log").write_text(text, "utf-16", newline="\r\n")
    assert judge(folder.parent / "paste.log", code=0)["checks"] == clean


def test_waivers_need_a_reason_and_run_out(fleet, tmp_path):
    spec, snapshot = fleet
    for host in ("gpu1", "gpu2"):
        edit(snapshot / host, "TX: off", "TX: on")
    text = spec.read_text()

    def waive(entry, code):
        spec.write_text(text + f"waivers:\n- {{{entry}}}\n")
        return weft("verify", "hosts", spec, "--from", snapshot, "--junit", tmp_path / "junit.xml", code=code)

    assert "Waived: <old> & slow" in waive('id: global-pause, reason: "<old> & slow", expires: 2999-01-01', 0).stdout
    assert ElementTree.parse(tmp_path / "junit.xml").getroot().get("failures") == "0"
    waive("id: global-pause, devices: gpu1, reason: r, expires: 2999-01-01", 1)
    failures = ElementTree.parse(tmp_path / "junit.xml").findall(".//testcase[failure]")
    assert [case.get("name") for case in failures] == [f"t/global-pause/gpu2/rail{n}p1" for n in (0, 1)]
    assert "waiver-expired" in waive("id: global-pause, reason: r, expires: 2020-01-01", 1).stdout
    assert "t.yaml:8" in waive("id: global-pause, expires: 2999-01-01", 2).stderr
    assert "'global-pause'?" in waive("id: global-pase, reason: r, expires: 2999-01-01", 2).stderr
    assert "a date" in waive("id: global-pause, reason: r, expires: 2999-02-30", 2).stderr


def test_triage_gives_a_bond_member_its_count_of_failures(tmp_path):
    (tmp_path / "bond0").write_text("Bonding Mode: load balancing (xor)\n" + "".join(
        f"\nSlave Interface: {port}\nMII Status: up\nLink Failure Count: {count}\n"
        for port, count in (("eth2", 1), ("eth3", 4711))))
    (finding,) = alarms(weft_json("triage", tmp_path / "bond0", code=None))
    assert (finding["id"], finding["port"]) == ("link-flap", "eth3") and "4,711" in finding["summary"]
