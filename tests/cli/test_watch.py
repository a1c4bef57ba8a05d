"""`weft watch` over a folder of synthetic files that the tests refresh, and under a real Prometheus."""
import contextlib
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import time
import urllib.parse

import pytest
import yaml
from harness import ROOT, on_terminal, program, run, weft, weft_json
from labs import eventually
from watching import Fabric, fetch, put, watching

MONITORING = ROOT / "monitoring"
XID = "[{:.6f}] NVRM: Xid (PCI:0000:3b:00): 79, pid=1, GPU has fallen off the bus.\n"


@pytest.fixture
def fabric(tmp_path):
    return Fabric(tmp_path)


def story(events, finding):
    return [event["event"] for event in events if event.get("finding", {}).get("id") == finding]


def test_a_finding_opens_outlasts_silence_and_clears(fabric, tmp_path):
    device, link, down = fabric.trunk["a_device"], f'link="{fabric.trunk["link"]}"', 'id="link-down"'
    with fabric.watch("-o", tmp_path / "saved") as watch:
        assert story(watch.settle(), "link-down") == []
        assert watch.metric("weft_link_up", link) == 1
        fabric.cut()
        events = watch.settle()
        assert story(events, "link-down") == ["opened"]
        assert (watch.metric("weft_link_up", link), watch.metric("weft_finding_open", link, down)) == (0, 1)
        saved, = (tmp_path / "saved").iterdir()
        assert [event["folder"] for event in events if event["event"] == "saved"] == [str(saved)]
        assert ":down" in (saved / "at" / device / "ports.txt").read_text()
        assert ":down" not in (saved / "before" / device / "ports.txt").read_text()
        for folder in saved, saved.parent:
            answer = weft_json("triage", folder, "--spec", fabric.spec, code=1)
            assert (answer["devices"], answer["findings"][0]["id"]) == (4, "link-down")
            assert "link-flap" not in [finding["id"] for finding in answer["findings"]]

        (fabric.files / device).rename(tmp_path / "away")
        assert story(watch.settle(), "link-down") == ["unconfirmed"]
        assert watch.metric("weft_device_up", f'device="{device}"') == 0
        assert watch.metric("weft_link_up", link) is None
        assert watch.metric("weft_coverage_complete") == 0
        assert [watch.metric("weft_coverage_devices", f'stage="{stage}"') for stage in ("expected", "seen")] == [4, 3]
        assert watch.metric("weft_finding_open", link, down) == 1
        assert watch.metric("weft_finding_open", f'key="tiny/evidence-missing/{device}/silent"') == 1

        fabric.write(device)
        assert story(watch.settle(), "link-down") == ["cleared"]
        assert watch.metric("weft_finding_open", link) is None


def test_sessions_and_routes_are_judged_and_exported(fabric):
    end = f'device="{fabric.trunk["a_device"]}"', f'link="{fabric.trunk["link"]}"', f'peer="{fabric.trunk["b_device"]}"'
    with fabric.watch() as watch:
        assert watch.metric("weft_bgp_session_up", *end) is None
        for state, routes, opened in [("Established", 2, set()), ("Established", 0, {"bgp-routes-missing"}),
                                      ("Idle", 0, {"bgp-session-down"})]:
            fabric.write_sessions(state, routes)
            assert {event["finding"]["id"] for event in watch.settle() if event["event"] == "opened"
                    and event["finding"]["id"].startswith("bgp")} == opened
            assert watch.metric("weft_bgp_session_up", *end) == (state == "Established")
            assert watch.metric("weft_bgp_routes_received", *end) == routes
        fabric.write_sessions("Established", 2)
        fabric.cut()
        watch.settle()
        lost = f'key="tiny/redundancy-lost/{fabric.trunk["a_device"]}/'
        assert watch.metric("weft_finding_explained", lost, 'cause="tiny/link-down/') == 1


def test_a_silent_device_is_never_healthy(fabric):
    arguments = "watch", fabric.spec, "--from", fabric.files, "--count", "1"
    assert "4 devices expected, 4 seen" in weft(*arguments).stdout
    shutil.rmtree(fabric.files / "gpu2")
    output = weft(*arguments, code=3).stdout
    assert "4 devices expected, 3 seen" in output and output.count(" opened ") == 1


def test_flaps_while_a_device_was_silent_are_found_when_it_answers(fabric, tmp_path):
    put(fabric.files / "gpu1/manifest.json", json.dumps({"kind": "weft-snapshot", "format": 1}))
    with fabric.watch() as watch:
        watch.settle()
        (fabric.files / "gpu1").rename(tmp_path / "away")
        assert story(watch.settle(), "link-flap") == []
        fabric.write("gpu1", falls=5)
        assert story(watch.settle(), "link-flap") == ["opened", "opened"]
        fabric.write("gpu1", falls=5)
        assert story(watch.settle(), "link-flap") == ["cleared", "cleared"]


def test_a_finding_is_held_and_only_the_newest_snapshots_are_kept(fabric, tmp_path):
    (tmp_path / "saved/20200101T000000Z").mkdir(parents=True)
    with fabric.watch("-o", tmp_path / "saved", "--keep", "1", hold="1h") as watch:
        fabric.cut()
        watch.until("saved")
        fabric.write(fabric.trunk["a_device"])
        assert story(watch.settle(), "link-down") == []
        fabric.write("gpu1", down=fabric.ports["gpu1"][0])
        last = watch.until("saved")[-1]["folder"]
    assert sorted(map(str, (tmp_path / "saved").iterdir())) == [str(tmp_path / "saved/20200101T000000Z"), last]


def test_only_new_lines_of_a_log_count_and_not_for_ever(fabric):
    log = fabric.files / "gpu1/kernel.log"

    def refresh(text):
        put(log, text)
        return story(watch.settle(), "gpu-xid")

    old, new = XID.format(1000), XID.format(1000) + XID.format(2000)
    put(log, old)
    with fabric.watch("--log-window", "1s") as watch:
        assert story(watch.settle(), "gpu-xid") == []
        assert refresh(new) == ["opened"]
        time.sleep(1.1)
        assert refresh(new) == ["cleared"]
        assert refresh("-- Logs begin\n") + refresh(new) + refresh(XID.format(2000)) == []
        assert refresh(XID.format(3000)) == ["opened"]


def drain_host_link(fabric):
    """Records a drain. Returns the record, and a line of the host's log for each state of the link."""
    link = next(link for link in fabric.links if link["a_device"] == "gpu1")
    record = fabric.files.parent / "tiny.drains"
    put(record, json.dumps({"format": 1, "drains": [{"name": link["link"], "since": "2026-01-01T00:00:00Z"}]}))
    return record, lambda time, state: f"[{time}.000000] mlx5_core 0000:1a:00.0 {link['a_port']}: Link {state}\n"


def test_what_a_link_logs_while_it_is_drained_never_counts(fabric):
    log = fabric.files / "gpu1/kernel.log"
    put(log, "")
    with fabric.watch() as watch:
        def opened_by(lines):
            put(log, log.read_text() + lines)
            return [event["finding"]["id"] for event in watch.settle() + watch.settle() if event["event"] == "opened"]

        watch.settle()
        record, line = drain_host_link(fabric)
        watch.settle()
        assert opened_by(line(5100, "down")) == []
        assert opened_by(line(5110, "up") + line(5120, "down") + line(5130, "up")) == []
        record.unlink()
        fabric.write("gpu1")
        assert opened_by("") + opened_by("") == []
        assert opened_by(line(5200, "down")) == ["link-down"]


def test_triage_takes_a_drained_link_that_is_down_in_a_log_for_no_error(fabric):
    def found(code):
        findings = weft_json("triage", fabric.files, "--spec", fabric.spec, code=code)["findings"]
        return [(finding["severity"], finding["summary"].split(": ")[1]) for finding in findings
                if finding["id"] == "link-down"]

    record, line = drain_host_link(fabric)
    put(fabric.files / "gpu1/kernel.log", line(5010, "up") + line(5100, "down"))
    assert found(None) == [("warning", "the port went down, and its link is out of service")]
    record.unlink()
    assert found(1) == [("error", "the port went down and stayed down")]


def test_old_files_and_failed_rounds_show_and_clear_nothing(fabric, tmp_path):
    stamp = "weft_watch_last_success_timestamp_seconds"
    fabric.cut()
    with fabric.watch() as watch:
        watch.settle()
        first = watch.metric(stamp)
        assert abs(first - time.time()) < 60
        fabric.files.rename(tmp_path / "away")
        assert story(watch.settle(), "link-down") == ["unconfirmed"]
        assert watch.metric("weft_watch_failed_rounds_total") > 0
        assert watch.metric("weft_device_up", 'device="gpu1"') == 0
        assert watch.metric(stamp) == first
        (tmp_path / "away").rename(fabric.files)
        assert story(watch.settle(), "link-down") == ["confirmed"]
        assert watch.metric(stamp) == first
        fabric.write("gpu1")
        watch.settle()
        assert watch.metric(stamp) > first


def test_counted_rounds_print_lines_and_write_a_text_file(fabric, tmp_path):
    fabric.cut()
    output = weft("watch", fabric.spec, "--from", fabric.files, "--count", "3", "--interval", "10ms", "--textfile",
                  tmp_path / "weft.prom", code=1).stdout
    assert len(re.findall(rf"Z opened +error \[link-down\] .*\({fabric.trunk['link']}\)\n", output)) == 1
    assert "\x1b" not in output
    metrics = (tmp_path / "weft.prom").read_text()
    assert 'weft_watch_rounds_total{fabric="tiny"} 3\n' in metrics
    run(program("promtool"), "check", "metrics", input=metrics)


def test_no_port_metrics_leaves_out_only_links_ports_and_sessions(fabric, tmp_path):
    fabric.cut()

    def families(*options):
        weft("watch", fabric.spec, "--from", fabric.files, "--count", "1", "--textfile", tmp_path / "weft.prom",
             *options, code=1)
        return set(re.findall(r"(?m)^(weft_\w+)\{", (tmp_path / "weft.prom").read_text()))

    whole = families()
    assert {"weft_link_up", "weft_port_up", "weft_finding_open"} <= whole
    assert families("--no-port-metrics") == {name for name in whole if not re.match("weft_(link|port|bgp)_", name)}


def test_counters_are_totals_of_a_port_and_odd_names_stay_text(tmp_path):
    put(tmp_path / 'files/a"b\\c\nd/ethtool.txt',
        "$ ethtool -S eth0\nNIC statistics:\n     rx_bytes_phy: 900\n     rx_prio3_bytes: 800\n     rx_prio3_pause: 5\n"
        "     rx_prio4_pause: 6\n     rx_prio3_pause_duration: 1500000\n     rx_crc_errors_phy: 0\n")
    put(tmp_path / "files/other/notes.txt", "nothing\n")
    weft("watch", "--from", tmp_path / "files", "--count", "1", "--textfile", tmp_path / "weft.prom", code=None)
    metrics = (tmp_path / "weft.prom").read_text()
    run(program("promtool"), "check", "metrics", input=metrics)
    labels = r'{fabric="",device="a\"b\\c\\x0ad",port="eth0",link=""}'
    for name, value in [("receive_bytes", 900), ("receive_pfc_frames", 11), ("receive_pause_seconds", 1.5)]:
        assert f"weft_port_{name}_total{labels} {value}\n" in metrics


def test_a_terminal_gets_a_table_that_fits(fabric):
    fabric.cut()
    shown, _ = on_terminal("stdout", "watch", fabric.spec, "--from", fabric.files, "--count", "1")
    lines = re.sub(r"\x1b\[[\d;]*\w", "", shown.split("\x1b[H")[-1]).splitlines()
    assert len(lines) < 24 and max(map(len, lines)) <= 80
    assert ["error", "open", "link-down", fabric.trunk["link"]] in [line.split()[:2] + line.split()[3:5]
                                                                    for line in lines]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_a_watch_of_this_machine_and_leaves_nothing(tmp_path, number):
    with watching("--interval", "100ms", env={**os.environ, "TMPDIR": str(tmp_path)}) as watch:
        assert watch.until("round")[-1]["ok"] and watch.metric("weft_device_up") == 1
        assert list(tmp_path.iterdir())
        watch.process.send_signal(number)
        assert watch.process.wait(timeout=10) == 0
    assert not list(tmp_path.iterdir())


def test_slow_and_endless_requests_keep_nobody_else_waiting(fabric):
    with fabric.watch() as watch, contextlib.ExitStack() as clients:
        address = urllib.parse.urlsplit(watch.url)
        for _ in range(32):
            client = clients.enter_context(socket.create_connection((address.hostname, address.port), timeout=20))
            client.sendall(b"GET /metr")
        assert "weft_watch_rounds_total" in fetch(watch.url)
        with pytest.raises(ConnectionError):
            for _ in range(1024):
                client.sendall(b"i" * 65536)
        assert "weft_watch_rounds_total" in fetch(watch.url)


def test_bad_usage_is_refused_at_once(fabric, tmp_path):
    with fabric.watch() as watch:
        address = urllib.parse.urlsplit(watch.url)
        assert address.hostname == "127.0.0.1"
        source = ("--from", fabric.files)
        for arguments, message in [((*source, "--listen", address.port), "Address already in use"),
                                   ((*source, "--listen", "70000"), "is not a port"),
                                   ((*source, "--interval", "0"), "--interval"),
                                   ((*source, "--lab"), "does not go with --from"),
                                   ((*source, "-o", fabric.files / "saved"), "inside the folder"),
                                   ((*source, "--textfile", tmp_path), "not a plain file"),
                                   (("--from", tmp_path / "none"), "not a folder"),
                                   ((), "no way to reach")]:
            assert message in weft("watch", fabric.spec, "--count", "1", *arguments, code=2).stderr


def test_the_alert_rules_pass_their_tests():
    run(program("promtool"), "test", "rules", "alerts.test.yml", cwd=MONITORING)
    rules, tests = (yaml.safe_load((MONITORING / name).read_text()) for name in ("alerts.yml", "alerts.test.yml"))
    fired = {case["alertname"] for test in tests["tests"] for case in test["alert_rule_test"] if "exp_alerts" in case}
    assert fired == {rule["alert"] for rule in rules["groups"][0]["rules"]}


def test_rules_dashboard_and_manual_name_only_metrics_that_are_exported(fabric):
    with fabric.watch() as watch:
        exported = set(re.findall(r"^# TYPE (\S+)", fetch(watch.url), re.M))
    for file in MONITORING.iterdir():
        named = set(re.findall(r"\bweft_\w+", file.read_text()))
        assert named and named <= exported, file
    assert set(re.findall(r"`(weft_\w+)", (ROOT / "docs/watch.md").read_text())) == exported


def test_prometheus_scrapes_a_watch_and_raises_the_alert(fabric, tmp_path):
    def query(expression):
        return json.loads(fetch(f"http://{address}/api/v1/query?" + urllib.parse.urlencode({"query": expression})))

    def alerts():
        with contextlib.suppress(OSError):
            return query('ALERTS{alertname="WeftFault", alertstate="firing"}')["data"]["result"]

    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    fabric.cut()
    with fabric.watch(interval="1s") as watch, open(tmp_path / "prometheus.log", "w") as log:
        (tmp_path / "prometheus.yml").write_text(json.dumps({
            "global": {"scrape_interval": "500ms", "evaluation_interval": "500ms"},
            "rule_files": [str(MONITORING / "alerts.yml")],
            "scrape_configs": [{"job_name": "weft",
                                "static_configs": [{"targets": [urllib.parse.urlsplit(watch.url).netloc]}]}]}))
        with subprocess.Popen([program("prometheus"), f"--config.file={tmp_path}/prometheus.yml",
                               f"--storage.tsdb.path={tmp_path}/data", f"--web.listen-address={address}"],
                              stderr=log) as prometheus:
            try:
                assert eventually(alerts), (tmp_path / "prometheus.log").read_text()
                assert [(alert["metric"]["id"], alert["metric"]["link"]) for alert in alerts()] == [
                    ("link-down", fabric.trunk["link"])]
                answered = set()
                for panel in json.loads((MONITORING / "dashboard.json").read_text())["panels"]:
                    if query(re.sub(r"\$\w+", ".*", panel["targets"][0]["expr"]))["data"]["result"]:
                        answered.add(panel["title"])
                assert {"Errors", "Silent devices", "Open findings", "Links that are down"} <= answered
            finally:
                prometheus.terminate()
