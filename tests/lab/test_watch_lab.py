"""`triage` and `watch` see what `verify` does, in one lab's life: from a deployment with a wrong cable to faults."""
import re
import time

import pytest
from deploys import change
from harness import weft, weft_json, write_spec
from labs import running
from watching import watching

FABRIC = {"topology": "kind: zcube, nics_per_switch: 3", "names": "gpu[1-3]", "gpus": 3,
          "switches": "ports: 6, speed: 200G, os: frr", "more": "routing: {bfd: false}"}
FAILURE = ("gpu1:41:43 [1] transport/net_ib.cc:2453 NCCL WARN NET/IB: Got completion from peer 192.0.2.14<45211> with "
           "status=12 opcode=129 len=0 vendor err 129 (Recv) localGid ::ffff:{} remoteGids::ffff:{}\n")


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with running(write_spec(tmp_path_factory.mktemp("watch"), **FABRIC), "--blank") as started:
        yield started


def roots(findings):
    return [finding for finding in findings if finding["caused_by"] is None and finding["severity"] != "info"]


def settled(lab, wanted):
    """What triage finds, once BGP and LLDP have come to these ids."""
    for _ in range(20):
        findings = weft_json("triage", "--spec", lab.spec, "--lab", "--interval", "100ms", code=None)["findings"]
        seen = {finding["id"] for finding in findings if finding["severity"] != "info"}
        if wanted <= seen and (wanted or not seen):
            return findings
        time.sleep(1)
    pytest.fail(str(findings))


def test_ports_that_deploy_holds_back_hang_under_their_cables(lab):
    weft("lab", "break", lab.spec, "swap", "stride01:swp1", "stride01:swp2")
    change(lab, "deploy", "--bounce", "--settle", "8", "--soak", "0", code=1)
    verified = weft_json("verify", lab.spec, "--lab", "--interval", "100ms", code=1)["findings"]
    triaged = settled(lab, {"port-held-back"})
    weft("lab", "break", lab.spec, "repair")
    change(lab, "deploy")
    for findings in verified, triaged:
        assert [finding["id"] for finding in roots(findings)] == ["cable-swap"]
        assert [(finding["port"], findings[finding["caused_by"]]["id"]) for finding in findings
                if finding["id"] == "port-held-back"] == [("swp1", "cable-miswired"), ("swp2", "cable-miswired")]
    settled(lab, set())


def test_a_switch_whose_sessions_are_shut_is_named_first(lab, tmp_path):
    ports = [link[f"{end}_port"] for link in lab.links for end in "ab"
             if not link["nic"] and link[f"{end}_device"] == "stride02"]

    def configure(prefix):
        lab.sh("stride02", "vtysh -c configure -c 'router bgp' "
               + " ".join(f"-c '{prefix}neighbor {port} shutdown'" for port in ports))

    with watching(lab.spec, "--lab", "--interval", "500ms", "--hold", "0", "-o", tmp_path / "saved") as watch:
        end = ('device="stride02"', f'port="{ports[0]}"')
        assert [event for event in watch.settle() if event["event"] != "round"] == []
        assert watch.metric("weft_bgp_session_up", *end) == watch.metric("weft_coverage_complete") == 1
        assert watch.metric("weft_bgp_routes_received", *end) > 0
        configure("")
        try:
            events = watch.until("opened", id="bgp-session-down", device="stride02", port=None) + watch.settle()
            assert watch.metric("weft_bgp_session_up", *end) == watch.metric("weft_bgp_routes_received", *end) == 0
            findings = settled(lab, {"bgp-session-down"})
        finally:
            configure("no ")
    assert next(event for event in events if event["event"] == "opened")["finding"]["device"] == "stride02"
    assert [finding["device"] for finding in roots(findings)] == ["stride02"] == [findings[0]["device"]]
    assert [(finding["device"], len(finding["links"])) for finding in findings
            if finding["id"] == "bgp-session-down"] == [("stride02", 3)]
    assert weft_json("triage", tmp_path / "saved", "--spec", lab.spec, code=1)["findings"][0]["device"] == "stride02"
    settled(lab, set())


def test_a_switch_that_filters_every_route_is_a_black_hole(lab):
    config = lab.sh("block02", "vtysh -c 'show running-config'")
    maps = set(re.findall(r"route-map (\S+) out$", config, re.M))
    assert maps

    def configure(prefix):
        lab.sh("block02", "".join(f"vtysh -c configure -c '{prefix}route-map {name} deny 1'\n" for name in maps)
               + "vtysh -c 'clear bgp ipv4 * soft'")

    configure("")
    try:
        findings = settled(lab, {"bgp-routes-missing"})
    finally:
        configure("no ")
    assert [finding["device"] for finding in roots(findings)] == ["block02"]
    settled(lab, set())


def test_a_pulled_cable_is_one_fault_and_explains_no_failure_off_its_path(lab, tmp_path):
    ends = [next(nic["ip"] for nic in lab.nics if nic["device"] == host) for host in ("gpu1", "gpu2")]
    (tmp_path / "job.log").write_text(FAILURE.format(*ends))
    of_host = next(link for link in lab.links if link["a_device"] == "gpu3")
    between_switches = next(link for link in lab.links if link["a_device"] in lab.switches)
    with watching(lab.spec, "--lab", "--interval", "500ms", "--hold", "0") as watch:
        watch.settle()
        for link in (of_host["link"], between_switches["link"]):
            weft("lab", "break", lab.spec, "unplug", link)
            watch.until("opened", id="link-down", links=[link])
            assert watch.metric("weft_link_up", f'link="{link}"') == 0
            if link == of_host["link"]:  # What watch saved may be from while the lab was replacing the port.
                weft("collect", lab.spec, "--lab", "--interval", "100ms", "-o", tmp_path / "snapshot")
            weft("lab", "break", lab.spec, "repair")
            watch.until("cleared", id="link-down", links=[link])
            assert watch.metric("weft_link_up", f'link="{link}"') == 1
    findings = weft_json("triage", tmp_path / "snapshot", tmp_path / "job.log", "--spec", lab.spec, code=1)["findings"]
    assert sorted(finding["id"] for finding in roots(findings)
                  if finding["severity"] == "error") == ["link-down", "qp-retry-exceeded"]
    # The host's bond had another link.
    assert weft_json("health", lab.spec, "--from", tmp_path / "snapshot", code=1)["drain"] == []
    past = weft_json("history", lab.spec, "--lab", "--hosts", "gpu3", code=1)
    assert of_host["link"] in [cable["link"] for cable in past["cables"]]
    assert any(episode["cleared"] and episode["finding"]["id"] == "link-down"
               and episode["finding"]["links"] == [of_host["link"]] for episode in past["episodes"])


def test_a_watch_follows_a_drain_and_its_end(lab):
    settled(lab, set())
    with watching(lab.spec, "--lab", "--interval", "2s", "--hold", "0") as watch:
        def is_watched():
            return watch.metric("weft_port_up", 'device="stride02"', 'port="swp5"') is not None
        events = watch.settle()
        change(lab, "drain", "stride02")
        events += watch.settle()
        assert not is_watched()
        change(lab, "undrain", "stride02")
        events += watch.settle() + watch.settle()
        assert is_watched()
    assert [event["finding"]["summary"] for event in events
            if event["event"] == "opened" and event["finding"]["severity"] != "unknown"] == []


def test_a_rollback_says_when_the_last_deployment_is_not_the_last_run(lab):
    runs = weft_json("history", lab.spec, "--lab")["runs"]
    deployed = [run["run"] for run in runs if run["kind"] == "deploy"][-1]
    warnings = weft_json("deploy", lab.spec, "--rollback", "last", "--lab", code=None)["warnings"]
    assert any(f"in force is run {deployed}," in text and f"run {runs[-1]['run']} came" in text for text in warnings)
    assert "give --lab" in weft("history", lab.spec).stdout


def test_an_import_under_another_name_says_that_its_snapshot_will_not_fit(lab, tmp_path):
    weft("collect", lab.spec, "--lab", "--interval", "100ms", "-o", tmp_path / "snapshot")
    for name in "t", "hall":
        answer = weft_json("import", "--from", tmp_path / "snapshot", "-o", tmp_path / name, "--name", name)
        assert any("it is of 't'" in text for text in answer["warnings"]) == (name == "hall")
