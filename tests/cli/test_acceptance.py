"""The tools' outputs here are synthetic, in the layouts that their sources print."""
import os
import shutil
import time
from collections import Counter

import pytest

from harness import SHARED, needs_shared, rows, weft, weft_json, write_spec

WRITE = (" #bytes     #iterations    BW peak[Gb/sec]    BW average[Gb/sec]   MsgRate[Mpps]\n"
         " 1048576    279000           0.00               {:.2f} \t\t   0.046500\n------\n")
REDUCE = ("#  size  count  type  redop  root  time  algbw  busbw #wrong  time  algbw  busbw #wrong\n"
          "  1073741824  268435456  float  sum  -1  9000  1.00  2.00  0  9000  1.00  2.00  0\n"
          "gpu1:7:7 [0] NCCL INFO Connected all rings\n"
          "  4294967296  1073741824  float  sum  -1  9000  1.00  {:.2f}  0  9000  1.00  2.00  0\n"
          "# Out of bounds values : 0 OK\n")


class Schedule:
    def __init__(self, folder, *options, names="gpu[1-7]", **parts):
        parts.setdefault("topology", "kind: zcube, nics_per_switch: 8, seating: spread")
        self.spec = write_spec(folder, names=names, gpus=4, **parts)
        self.folder = folder / "acceptance"
        weft("probe", "schedule", self.spec, "-o", self.folder, *options)
        weft("plan", self.spec, "-o", folder / "plan")
        self.links = rows(folder / "plan/links.csv")
        self.tests = rows(self.folder / "schedule.csv")

    def output(self, test):
        return self.folder / "results" / (test["test"] + ".txt")

    def fill(self, is_slow=lambda test: False, slow=0.5, usual=0.95):
        (self.folder / "results").mkdir(exist_ok=True)
        for test in self.tests:
            share = slow if is_slow(test) else usual
            self.output(test).write_text(WRITE.format(400 * share) if test["tool"] == "perftest"
                                         else REDUCE.format(200 * share))

    def judge(self, *options, code):
        return weft_json("probe", "judge", self.spec, "--from", self.folder, *options, code=code)


def ends(test):
    return [(test[side + "_host"], test[side + "_interface"]) for side in ("from", "to")]


def named(answer):
    return [(finding["id"], finding["device"], finding["port"]) for finding in answer["findings"]]


def test_rounds_are_disjoint_and_every_nic_sends_to_and_receives_from_several(tmp_path):
    tests = Schedule(tmp_path).tests
    assert set(Counter((test["round"], end) for test in tests for end in ends(test)).values()) == {1}
    for side in (0, 1):
        counts = Counter(ends(test)[side] for test in tests if test["tool"] == "perftest")
        assert len(counts) == 28 and min(counts.values()) >= 2
    assert len({tuple(ends(test)) for test in tests}) == len(tests)


def test_the_slow_nic_or_host_is_named_and_not_its_partners(tmp_path):
    schedule = Schedule(tmp_path)
    schedule.fill()
    assert schedule.judge(code=0)["findings"] == []
    assert named(schedule.judge("--min-perftest", "96", code=1)) == [("bandwidth-low", None, None)]

    nic = next(ends(test)[0] for test in schedule.tests if test["from_host"] == "gpu5")
    schedule.fill(lambda test: nic in ends(test) or ("gpu5", "") in ends(test))
    answer = schedule.judge(code=1)
    assert named(answer) == [("bandwidth-low", *nic), ("bandwidth-low", "gpu5", None)]
    assert answer["findings"][0]["links"] == [link["link"] for link in schedule.links
                                              if (link["a_device"], link["a_port"][:-2]) == nic]
    assert answer["findings"][1]["caused_by"] == 0

    schedule.fill(lambda test: test["tool"] == "perftest" and "gpu2" in test.values())
    assert named(schedule.judge(code=1)) == [("bandwidth-low", "gpu2", None)]


def test_hosts_that_share_exactly_one_switch_are_held_to_one_ports_rate(tmp_path):
    # Packed, each rail has a stride of its own, and each block has two hosts.
    schedule = Schedule(tmp_path, topology="kind: zcube, nics_per_switch: 8")

    def crosses_blocks(test):
        return len({(int(test[side][3:]) - 1) // 2 for side in ("from_host", "to_host")}) == 2

    schedule.fill(crosses_blocks)
    assert schedule.judge(code=0)["findings"] == []
    schedule.fill(lambda test: True)
    slow = [not result["passed"] for result in schedule.judge("--strict", code=1)["results"]]
    assert slow == [not crosses_blocks(test) for test in schedule.tests]


def test_a_slow_link_between_switches_is_among_those_named(tmp_path):
    schedule = Schedule(tmp_path, "--partners", "7", "--memory", "host", names="gpu[1-8]", topology="kind: roft",
                        nic="speed: 400G", switches="ports: 8, speed: 400G, os: frr")
    leaves = {(link["a_device"], link["a_port"]): link["b_device"] for link in schedule.links if link["nic"]}
    leaf = leaves[ends(schedule.tests[0])[0]]
    schedule.fill(lambda test: leaves[ends(test)[0]] == leaf != leaves[ends(test)[1]])
    (finding,) = schedule.judge(code=1)["findings"]
    uplinks = {link["link"] for link in schedule.links if not link["nic"] and leaf in link.values()}
    assert uplinks and uplinks <= set(finding["links"])
    assert not any(link["nic"] for link in schedule.links if link["link"] in finding["links"])


@pytest.mark.parametrize("text", [None, "", "Couldn't connect to gpu2:18515\n", WRITE.format(390)[:-24],
                                  WRITE.format(390).replace("1048576", "64"),
                                  "RDMA_Write Bidirectional BW Test\n" + WRITE.format(390)])
def test_output_without_a_figure_is_unknown(tmp_path, text):
    schedule = Schedule(tmp_path)
    schedule.fill()
    schedule.output(schedule.tests[0]).unlink()
    if text is not None:
        schedule.output(schedule.tests[0]).write_text(text)
    assert schedule.judge(code=3)["summary"]["unknown"] == 1


def test_wrong_sums_fail_and_a_bad_row_is_refused(tmp_path):
    schedule = Schedule(tmp_path)
    schedule.fill()
    schedule.output(schedule.tests[-1]).write_text(REDUCE.format(190).replace("0 OK", "2 FAILED"))
    assert named(schedule.judge(code=1)) == [("collective-wrong", None, None)]
    with open(schedule.folder / "schedule.csv", "a") as file:
        file.write("../x,1,collective,gpu1,,gpu2,\n")
    result = weft("probe", "judge", schedule.spec, "--from", schedule.folder, code=2)
    assert f"schedule.csv:{len(schedule.tests) + 2}" in result.stderr


def test_host_lists_are_limited_in_all(tmp_path):
    schedule = Schedule(tmp_path)
    lists = ["--devices", "a[1-200000]", "--devices", "b[1-200000]"]
    assert "'b[1-200000]' goes past the limit" in weft("collect", *lists, "-o", tmp_path / "s", code=2).stderr
    group = ",".join(["gpu[1-2]"] * 3000)
    with open(schedule.folder / "schedule.csv", "w") as file:
        file.write("test,tool,from_host,from_interface,to_host,to_interface,scale,hosts\n")
        file.writelines(f't{number},collective,gpu1,,gpu2,,leaf,"{group}"\n' for number in range(200))
    assert "1,048,576 hosts in all" in weft("probe", "judge", schedule.spec, "--from", schedule.folder, code=2).stderr


@needs_shared
def test_perftests_megabytes_are_binary(tmp_path):
    schedule = Schedule(tmp_path)
    schedule.fill()
    shutil.copy(SHARED / "field/case-29/input/ib_write_bw.txt", schedule.output(schedule.tests[0]))
    assert schedule.judge("--strict", code=1)["results"][0]["gbps"] == pytest.approx(0.173902 * 65536 * 8e-3, 0.001)


@pytest.mark.parametrize("bus, code, severity", [(834, 3, "unknown"), (280, 0, "warning")])
def test_a_collective_above_the_line_rate_is_reported(tmp_path, bus, code, severity):
    schedule = Schedule(tmp_path, names="gpu[1-2]")
    schedule.fill()
    schedule.output(schedule.tests[-1]).write_text(REDUCE.format(bus))
    (finding,) = schedule.judge(code=code)["findings"]
    assert (finding["id"], finding["severity"]) == ("evidence-missing", severity) and "MNNVL" in finding["fix"]


def test_a_host_above_the_threshold_is_named_against_its_peers_or_an_earlier_run(tmp_path):
    schedule = Schedule(tmp_path, "--memory", "host")
    schedule.fill(lambda test: "gpu2" in test.values(), slow=325 / 400, usual=392 / 400)
    answer = schedule.judge(code=1)
    assert named(answer) == [("bandwidth-low", "gpu2", None)]
    assert "325.0 Gb/s" in answer["findings"][0]["summary"] and "83% of its peers' 392" in str(answer["findings"])
    assert schedule.judge("--min-peers", "80", code=0)["findings"] == []

    schedule.fill(usual=392 / 400)
    earlier = shutil.copytree(schedule.folder, tmp_path / "earlier")
    schedule.fill(usual=330 / 400)
    assert schedule.judge(code=0)["findings"] == []
    (finding,) = schedule.judge("--baseline", earlier, code=1)["findings"]
    assert "every perftest test is slow" in finding["summary"] and "baseline's 392" in finding["summary"]
    for baseline in schedule.folder, tmp_path / "plan":
        weft("probe", "judge", schedule.spec, "--from", schedule.folder, "--baseline", baseline, code=2)


def test_results_from_before_the_schedule_do_not_count(tmp_path):
    schedule = Schedule(tmp_path, names="gpu[1-2]")
    schedule.fill()
    for test in schedule.tests:
        os.utime(schedule.output(test), (time.time() - 7200,) * 2)
    (finding,) = schedule.judge(code=3)["findings"]
    assert finding["key"].endswith("/stale")
    schedule.fill()
    assert "earlier" in weft("probe", "schedule", schedule.spec, "-o", schedule.folder).stdout
    assert schedule.judge(code=3)["summary"]["passed"] == 0
    assert len(list(schedule.folder.glob("earlier/*/results/*.txt"))) == len(schedule.tests)
