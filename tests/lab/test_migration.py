"""A ROFT lab becomes a ZCube by the very commands that `weft migrate` writes."""
import shlex

from harness import WEFT, run, weft, weft_json, write_spec
from labs import Lab, running

QUICK = ["--soak", "0s", "--settle", "30s"]


def follow(steps):
    for step in steps:
        words = shlex.split(step["command"])
        run(*([WEFT, *words[1:]] if words[0] == "weft" else words), *(QUICK if words[1] == "deploy" else []))


def test_a_roft_becomes_a_zcube_stage_by_stage(tmp_path):
    shape = {"names": "gpu[1-4]", "gpus": 2, "switches": "ports: 8, speed: 200G, os: frr"}
    old = write_spec(tmp_path, "old.yaml", topology="kind: roft", **shape)
    new = write_spec(tmp_path, "new.yaml", topology="kind: zcube", **shape)
    folder = tmp_path / "m"
    plan = weft_json("migrate", old, new, "-o", folder, "--batch", "2", "--lab")
    assert len(plan["stages"]) > 1
    with running(old):
        first = plan["stages"][0]
        follow(first["steps"][:1])
        refused = weft_json("deploy", folder / "stage-01/clear.yaml", "--lab", "--yes", code=1)
        assert refused["result"] == "refused" and refused["hosts_to_drain"]
        for stage in plan["stages"]:
            follow(stage["steps"])
            reached = weft_json("verify", "stage", folder, "--lab")["reached"]
            assert stage["stage"] in reached
            assert not any(plan["stages"][number - 1]["moves"] for number in reached[1:])
        follow(plan["closing"])
        assert weft_json("deploy", new, "--lab")["result"] == "unchanged"
        answered, sent = Lab(new).answered(ttl=3)
        assert answered == sent != set()


def test_recabling_starts_blank_devices_and_changes_no_config(tmp_path):
    shape = {"topology": "kind: zcube, grow_to: 3", "gpus": 1, "switches": "ports: 8, speed: 200G, os: frr"}
    old = write_spec(tmp_path, "old.yaml", names="gpu[1-2]", **shape)
    new = write_spec(tmp_path, "new.yaml", names="gpu[1-3]", **shape)
    with running(old) as lab:
        config = lab.sh("stride01", "cat /etc/frr/frr.conf")
        weft("lab", "recable", old, new)
        assert lab.sh("stride01", "cat /etc/frr/frr.conf") == config
        assert lab.manage("ssh", "-F", "/run/ssh/config", "gpu3", "cat /etc/weft/ports.sh; hostname").stdout == "gpu3\n"
        assert weft_json("lab", "list")["labs"].count(str(new)) == 1
        weft("lab", "recable", new, old)
        assert "rail0p1" in lab.sh("gpu3", "ip -br link")
        weft("verify", "cabling", old, "--lab")
