"""One lab's life, in order: from blank, through changes under traffic, to a switch's drain and return."""
import json

import pytest

from deploys import change, config_of, edit, proposal, start, traffic, trial_states, verify
from harness import weft, weft_json, write_spec
from labs import eventually, running

# A NIC that is cut off loses every ping for seconds. A link that goes down may lose those in flight.
LONGEST_GAP = 20
FABRIC = {"topology": "kind: zcube, nics_per_switch: 3", "names": "gpu[1-3]", "gpus": 3,
          "switches": "ports: 6, speed: 200G, os: frr", "more": "routing: {bfd: false}"}


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with running(write_spec(tmp_path_factory.mktemp("deploy"), **FABRIC), "--blank") as started:
        yield started


def switches_of_nics(lab):
    pairs = {}
    for link in lab.links:
        if link["nic"]:
            pairs.setdefault(link["nic"], set()).add(link["b_device"])
    return pairs.values()


def bgpds(lab):
    """The start time tells a new process from one that got the same id."""
    return {(name, lab.sh(name, "cut -d' ' -f1,22 /proc/$(cat /run/frr/bgpd.pid)/stat")) for name in lab.switches}


def test_a_proposal_changes_nothing(lab):
    before = config_of(lab, "stride01")
    answer = proposal(lab, "deploy")
    assert answer["result"] == "proposed" and len(answer["changes"]) == 9
    assert len(answer["waves"][0]["devices"]) == 1
    assert not any(pair <= set(wave["devices"]) for wave in answer["waves"] for pair in switches_of_nics(lab))
    assert config_of(lab, "stride01") == before and trial_states(lab, "stride01") == []
    assert weft_json("history", lab.spec, "--lab")["runs"] == []


def test_a_blank_fabric_is_deployed_but_a_wrong_cable_gets_no_traffic(lab):
    lab.sh("stride01", "vtysh -c conf -c 'ip route 192.0.2.0/24 blackhole' -c 'ip prefix-list MINE seq 5 permit any'")
    weft("lab", "break", lab.spec, "swap", "stride01:swp1", "stride01:swp2")
    answer = change(lab, "deploy", "--settle", "8", "--soak", "0", code=1)
    assert "outside a lab, setting up gpu[1-3] needs --bounce" in answer["warnings"]
    assert answer["result"] == "done" and set(answer["configs"].values()) == {"new"}
    assert [remark["device"] for remark in answer["miscabled"]] == ["stride01", "stride01"]
    routes = lab.sh("stride01", "vtysh -c 'show running-config' | grep '^ip route.*swp'")
    assert [line.split()[-1] for line in routes.splitlines()] == ["swp3"]

    weft("lab", "break", lab.spec, "repair")
    assert list(change(lab, "deploy")["configs"]) == ["stride01"]
    verify(lab)
    answered, sent = lab.answered(ttl=4, wanted=lambda source, port, target: target["device"] == "gpu1")
    assert answered == sent
    assert change(lab, "deploy")["result"] == "unchanged"


def test_drift_is_removed_and_the_owners_settings_stay(lab):
    lab.sh("stride01", "vtysh -c conf -c 'route-map WEFT-NICS deny 5' -c exit -c 'router bgp' "
                       "-c 'neighbor swp4 description mine'; ip neighbour flush dev swp1 nud permanent")
    lab.sh("gpu2", "ip address flush dev lo scope global")
    assert sorted(change(lab, "deploy", "--bounce")["configs"]) == ["gpu2", "stride01"]
    config = config_of(lab, "stride01")
    assert "deny 5" not in config
    for setting in ("192.0.2.0/24", "prefix-list MINE", "description mine"):
        assert config.count(setting) == 2  # Running, and saved.
    verify(lab)


def test_a_hitless_change_loses_nothing_and_can_be_rolled_back(lab):
    before = {name: config_of(lab, name) for name in lab.switches}
    edit(lab, "bfd: false", "bfd: true, bfd_interval_ms: 2000")
    assert not any(device["disruptive"] for device in proposal(lab, "deploy")["changes"])
    daemons = bgpds(lab)
    with traffic(lab) as gaps:
        answer = change(lab, "deploy")
    assert bgpds(lab) == daemons
    assert [len(wave["devices"]) for wave in answer["waves"]][:2] == [1, 2]
    assert max(gaps.values()) == 0
    verify(lab)

    assert proposal(lab, "deploy", "--rollback", "last")["result"] == "proposed"
    assert "came after" in weft("deploy", lab.spec, "--rollback", answer["run"] - 1, "--lab", code=2).stderr
    undone = change(lab, "deploy", "--rollback", answer["run"])
    assert {name: config_of(lab, name) for name in lab.switches} == before
    assert weft_json("history", lab.spec, "--lab")["runs"][-2]["undone_by"] == undone["run"]
    edit(lab, "bfd: true, bfd_interval_ms: 2000", "bfd: false")
    assert change(lab, "deploy")["result"] == "unchanged"


def test_a_disruptive_change_cuts_no_nic_off(lab):
    edit(lab, "bfd: false", "bfd: false, first_asn: 4200000101")
    assert all(device["disruptive"] for device in proposal(lab, "deploy")["changes"])
    daemons = bgpds(lab)
    with traffic(lab) as gaps:
        change(lab, "deploy")
    print("longest gap", max(gaps.values()))
    assert max(gaps.values()) <= LONGEST_GAP
    verify(lab)
    # FRR 8.4's bgpd may be left with pointers to the neighbours that it deleted.
    assert bgpds(lab) & daemons == (set() if "(version 8.4" in lab.sh("stride01", "vtysh --help") else daemons)


@pytest.mark.parametrize("old, new, symptom", [
    ("remote-as external", "remote-as 65000", "went down"),
    ("  redistribute static route-map WEFT-NICS\n", "", "should take at least"),
    ("frr defaults datacenter", "frr defaults datacenter\nno such command", "rejects the new config")])
def test_a_bad_config_goes_no_further_than_the_canary(lab, old, new, symptom):
    before = {name: config_of(lab, name) for name in lab.switches}
    text = lab.spec.read_text()
    folder = lab.spec.parent / f"templates{len(old)}"
    weft("templates", "-o", folder)
    template = folder / "frr/frr.conf.mustache"
    template.write_text(template.read_text().replace(old, new).replace("WEFT-MARK permit 10", "WEFT-MARK permit 11"))
    lab.spec.write_text(f"{text}templates: {folder.name}\n")
    try:
        answer = change(lab, "deploy", "--settle", "4", "--soak", "1.5", code=1)
    finally:
        lab.spec.write_text(text)
    assert any(symptom in problem["summary"] for problem in answer["problems"]), answer["problems"]
    assert answer["configs"] == ({} if "rejects" in symptom else {"stride01": "old"})
    assert {name: config_of(lab, name) for name in lab.switches} == before


def test_a_drain_cuts_no_nic_off_and_outlasts_a_deployment(lab):
    assert change(lab, "deploy")["result"] == "unchanged"
    with traffic(lab) as gaps:
        answer = change(lab, "drain", "stride01", "--reason", "fan tray")
        assert [wave["purpose"] for wave in answer["waves"]] == ["move traffic away", "shut host ports",
                                                                 "shut fabric ports"]
        assert lab.sh("stride01", "ip -br link show up | grep -c swp || :") == "0\n"
        assert weft_json("history", lab.spec, "--lab")["drains"][0]["reason"] == "fan tray"
        assert not lab.spec.with_suffix(".drains").exists()  # The lab's drains are not the real fabric's.

        refused = change(lab, "drain", "block01", code=1)
        assert (refused["result"], refused["hosts_to_drain"]) == ("refused", "gpu1")
        assert "drains have changed" in weft("deploy", lab.spec, "--rollback", "last", "--lab", code=2).stderr

        lab.sh("stride01", "vtysh -c conf -c 'ip prefix-list WEFT-NICS seq 5 deny any'")
        assert list(change(lab, "deploy")["configs"]) == ["stride01"]
        # Not even a weft that lacks the record undoes the drain.
        lab.manage("mv", "/run/lab.drains", "/run/lost")
        answer = change(lab, "deploy")
        assert answer["result"] == "unchanged" and any("only weft undrain" in text for text in answer["warnings"])
        lab.manage("mv", "/run/lost", "/run/lab.drains")
        verify(lab)

        answer = change(lab, "undrain", "stride01")
        assert [wave["purpose"] for wave in answer["waves"]] == ["raise fabric ports", "raise host ports",
                                                                 "announce verified hosts"]
    print("longest gap", max(gaps.values()))
    assert max(gaps.values()) <= LONGEST_GAP
    verify(lab)


@pytest.mark.parametrize("link", ["stride02:swp1", "stride02:swp5"])
def test_a_link_is_drained_and_undrained(lab, link):
    port = link.split(":")[1]
    with traffic(lab) as gaps:
        waves = change(lab, "drain", link)["waves"]
        assert any("host" in wave["purpose"] for wave in waves) == (port == "swp1")
        assert lab.sh("stride02", f"ip link show up dev {port}") == ""
        change(lab, "undrain", link)
    print("longest gap", max(gaps.values()))
    assert max(gaps.values()) <= LONGEST_GAP
    assert "LOWER_UP" in lab.sh("stride02", f"ip link show dev {port}")


def test_host_ports_stay_shut_while_their_switch_has_no_way_out(lab):
    change(lab, "drain", "block03")
    for port in ("swp4", "swp5", "swp6"):
        weft("lab", "break", lab.spec, "unplug", f"block03:{port}")
    answer = change(lab, "undrain", "block03", "--settle", "1", "--soak", "0", code=1)
    assert "host ports stay shut" in answer["problems"][0]["summary"]
    assert lab.sh("block03", "ip link show up dev swp1") == ""
    assert weft_json("history", lab.spec, "--lab")["drains"][0]["name"] == "block03"
    weft("lab", "break", lab.spec, "repair")
    change(lab, "undrain", "block03")
    verify(lab)


def test_a_change_goes_back_though_bgpd_has_died_under_it(lab):
    before = config_of(lab, "stride01")
    of_bgpd = "vtysh -d bgpd -c 'show running-config' | grep -E '^(route-map|ip prefix-list| match| set) '"
    own_before = sorted(lab.sh("stride01", of_bgpd).splitlines())
    edit(lab, "bfd: false", "bfd: true")
    process = start(lab, "deploy", "--settle", "3", "--soak", "20")
    assert eventually(lambda: "armed" in trial_states(lab, "stride01")[-1:])
    edit(lab, "bfd: true", "bfd: false")
    lab.sh("stride01", "kill -KILL $(cat /run/frr/bgpd.pid)")
    assert json.loads(process.communicate()[0])["configs"] == {"stride01": "old"}
    assert sorted(config_of(lab, "stride01").splitlines()) == sorted(before.splitlines())
    # The merged config also shows the route maps and prefix lists that only zebra has.
    assert sorted(lab.sh("stride01", of_bgpd).splitlines()) == own_before
    eventually(lambda: weft("verify", lab.spec, "--lab", "--interval", "0.1", code=None).returncode == 0)
    verify(lab)


def test_bgpd_is_started_again_though_the_reloader_did_not_see_it_die(lab):
    """FRR 8.4's frr-reload.py exits with 0 when bgpd crashes on one of the last lines that it is sent."""
    before = config_of(lab, "stride01")
    lab.sh("stride01", """cp /usr/lib/frr/frr-reload.py /run/real.py
printf '%s\\n' '#!/bin/sh -e' '/run/real.py "$@"' 'umount -l "$0"' 'kill -KILL $(cat /run/frr/bgpd.pid)' >/run/fatal
chmod +x /run/fatal
mount --bind /run/fatal /usr/lib/frr/frr-reload.py
vtysh -c conf -c 'route-map WEFT-NICS deny 5'""")
    daemons = bgpds(lab)
    assert change(lab, "deploy")["configs"] == {"stride01": "new"}
    assert [name for name, _ in bgpds(lab) - daemons] == ["stride01"]
    assert sorted(config_of(lab, "stride01").splitlines()) == sorted(before.splitlines())
    verify(lab)


def test_waves_allow_for_todays_failures(lab):
    weft("lab", "break", lab.spec, "unplug", "block01:swp1")
    edit(lab, "bfd: false", "bfd: true")
    answer = proposal(lab, "deploy")
    assert answer["waves"][0]["devices"] != ["stride01"]
    assert [wave["hosts_at_risk"] for wave in answer["waves"] if "stride01" in wave["devices"]] == ["gpu1"]
