import json
import signal
import subprocess

import pytest

from harness import WEFT, program, weft, weft_json, write_spec
from labs import eventually, running

IDS = {"loss": "path-loss", "mtu": "mtu-mismatch", "dscp": "dscp-mismatch", "ecn": "ecn-cleared", "slow": "link-slow"}


def mesh(lab, *more, code):
    return weft_json("probe", "mesh", lab.spec, "--lab", *more, code=code)


def plant(lab, fault, link, end):
    """Returns the finding that it should give."""
    weft("lab", "break", lab.spec, fault, f"{link[end + '_device']}:{link[end + '_port']}")
    bundle = [other["link"] for other in lab.links
              if (other["a_device"], other["b_device"]) == (link["a_device"], link["b_device"]) and not link["nic"]]
    return IDS[fault], link[end + "_device"], sorted(bundle) or [link["link"]]


def blamed(answer):
    return sorted((finding["id"], finding["device"], sorted(finding["links"])) for finding in answer["findings"])


def agents(lab):
    return lab.sh("gpu1", "ps -eo args").count("probe agent")


@pytest.fixture(scope="module")
def zcube(tmp_path_factory):
    program("nft")
    spec = write_spec(tmp_path_factory.mktemp("zcube"), topology="kind: zcube, nics_per_switch: 4", names="gpu[1-4]",
                      gpus=4, switches="ports: 8, speed: 200G, os: frr")
    with running(spec) as lab:
        yield lab


def test_each_fault_in_a_zcube_is_blamed_on_its_link_and_repair_removes_it(zcube, tmp_path):
    fabric = [link for link in zcube.links if not link["nic"]]
    hosts = [link for link in zcube.links if link["nic"]]
    expected = [plant(zcube, "loss", fabric[1], "a"), plant(zcube, "loss", hosts[20], "b"),
                plant(zcube, "mtu", fabric[6], "b"), plant(zcube, "dscp", hosts[3], "a"),
                plant(zcube, "ecn", fabric[11], "a"), plant(zcube, "slow", fabric[12], "b")]
    answer = mesh(zcube, "-o", tmp_path / "mesh", code=1)
    weft("lab", "break", zcube.spec, "repair")
    assert blamed(answer) == sorted(expected) and all(len(links) == 1 for _, _, links in expected)
    assert weft_json("probe", "mesh", zcube.spec, "--from", tmp_path / "mesh", code=1) == answer
    assert blamed(weft_json("triage", tmp_path / "mesh", "--spec", zcube.spec, code=1)) == sorted(expected)

    healthy = mesh(zcube, code=0)
    assert healthy["findings"] == []
    assert healthy["summary"]["crossed"] == healthy["summary"]["links"] == len(zcube.links)

    saved = tmp_path / "mesh/mesh.jsonl"
    head, *flows = [json.loads(line) for line in saved.read_text().splitlines()]
    saved.write_text("".join(json.dumps(line) + "\n" for line in [head] + [dict(flow, hops=[]) for flow in flows]))
    blind = weft_json("probe", "mesh", zcube.spec, "--from", saved, code=1)
    assert blind["summary"]["crossed"] < len(zcube.links) and blind["findings"][-1]["id"] == "link-unprobed"
    for lines, complaint in [([dict(head, format=2)], "cannot read format '2'"),
                             ([head] + flows[1:], "first line says"),
                             ([head, dict(flows[0], port="x")], "mesh.jsonl:2: port")]:
        saved.write_text("".join(json.dumps(line) + "\n" for line in lines))
        assert complaint in weft("probe", "mesh", zcube.spec, "--from", saved, code=2).stderr


def test_hosts_without_weft_are_unknown(zcube):
    answer = mesh(zcube, "--remote-weft", "/absent/weft", code=3)
    assert answer["summary"]["unknown"] == len(zcube.links)
    assert [finding["id"] for finding in answer["findings"]] == ["evidence-missing"] * 4 + ["link-unprobed"]


def test_nics_that_take_port_4791_do_not_stop_the_mesh(zcube):
    hosts = {nic["device"] for nic in zcube.nics}
    for host in hosts:
        zcube.sh(host, "nft 'add table ip nic; add chain ip nic c { type filter hook prerouting priority 0; };"
                       "add rule ip nic c udp dport 4791 drop'")
    try:
        summary = mesh(zcube, "--packets", "30", code=0)["summary"]
    finally:
        for host in hosts:
            zcube.sh(host, "nft delete table ip nic")
    assert summary["crossed"] == len(zcube.links)


def test_ctrl_c_leaves_no_agent(zcube):
    with subprocess.Popen([WEFT, "probe", "mesh", zcube.spec, "--lab", "--packets", "9000"]) as process:
        assert eventually(lambda: ":4792" in zcube.sh("gpu1", "ss -uln"))
        assert agents(zcube) > 0
        process.send_signal(signal.SIGINT)
        assert process.wait(10) == 1
    assert eventually(lambda: agents(zcube) == 0)


def test_a_fault_among_a_rofts_parallel_links_is_blamed_on_the_bundle(tmp_path):
    program("nft")
    spec = write_spec(tmp_path, topology="kind: roft", names="gpu[1-8]", gpus=2, nic="speed: 200G",
                      switches="ports: 8, speed: 200G, os: frr")
    with running(spec) as lab:
        healthy = mesh(lab, code=0)
        assert healthy["findings"] == []
        assert (healthy["summary"]["crossed"], healthy["summary"]["in_bundles"]) == (16, 16)
        fabric = [link for link in lab.links if not link["nic"]]
        hosts = [link for link in lab.links if link["nic"]]
        expected = [plant(lab, "loss", fabric[2], "b"), plant(lab, "mtu", hosts[5], "a"),
                    plant(lab, "dscp", fabric[9], "a"), plant(lab, "ecn", hosts[12], "b"),
                    plant(lab, "slow", hosts[0], "b")]
        answer = mesh(lab, code=1)
        assert blamed(answer) == sorted(expected)
        for finding in answer["findings"]:
            assert ("drain one and probe again" in finding["fix"]) == (len(finding["links"]) > 1)


@pytest.mark.parametrize("seating", ["packed", "spread"])
def test_a_healthy_fabric_with_room_to_grow_passes(tmp_path, seating):
    spec = write_spec(tmp_path, topology=f"kind: zcube, nics_per_switch: 4, grow_to: 8, seating: {seating}",
                      names="gpu[1-3]", gpus=2, switches="ports: 8, speed: 200G, os: frr")
    with running(spec) as lab:
        summary = mesh(lab, "--packets", "30", code=0)["summary"]
        assert summary["idle"] > 0 and summary["crossed"] + summary["idle"] == len(lab.links)


def test_a_spec_that_balances_by_flowlet_comes_up_and_its_mesh_claims_only_what_it_knows(tmp_path):
    program("nft")
    spec = write_spec(tmp_path, topology="kind: roft, tiers: 2, nics_per_switch: 2", names="gpu[1-6]", gpus=1,
                      nic="ports: 1, speed: 400G", switches="model: small, os: eos",
                      more="routing: {balance: flowlet}\n"
                           "catalogue: {switches: {small: {chip: tomahawk-4, os: eos, cages: 4,\n"
                           "  breakouts: {parts: 1, speeds: 400G}}}}")
    with running(spec) as lab:
        assert "hash on addresses and ports" in weft("lab", "up", spec).stdout
        healthy = mesh(lab, code=3)
        assert [(each["id"], len(each["links"])) for each in healthy["findings"]] == [("link-unprobed", 6)]
        assert healthy["summary"]["crossed"] == 6
        expected = plant(lab, "loss", next(link for link in lab.links if link["nic"]), "a")
        assert [each for each in blamed(mesh(lab, code=1)) if each[0] == "path-loss"] == [expected]
