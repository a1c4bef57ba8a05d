"""The HTML report, in headless Chromium or Firefox. Snapshots, counters and mesh results are synthetic."""
import json
import math
import os
import shutil

import pytest
from browser import Browser
from cables import Hall
from firefox import Firefox
from harness import EXAMPLES, program, rows, run, weft, weft_json, write_spec
from storms import STUCK, Network, simulate_storm

HOSTILE = ["</script><script>window.broken = 1</script>", "<!-- <script>", "<img src=x onerror=window.broken=1>",
           "a\u2028b &amp; \"quoted\" \\"]

pytestmark = pytest.mark.full


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    kind, name = (Firefox, "firefox-esr") if os.environ.get("WEFT_TEST_BROWSER") == "firefox" else (Browser, "chromium")
    browser = kind(program(name), tmp_path_factory.mktemp("profile"))
    yield browser
    browser.close()


@pytest.fixture
def show(browser):
    """Opens pages. Each must log nothing and ask for nothing but itself, whatever the test did to it."""
    def check():
        assert browser.run("window.broken") is None and browser.problems == [] and len(browser.requests) <= 1

    def show_page(*page, **options):
        check()
        return browser.open(*page, **options)
    browser.forget()
    yield show_page
    check()


@pytest.fixture(scope="module", params=[32, 16384])
def site(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    spec = folder / "fabric.yaml"
    spec.write_text((EXAMPLES / f"zcube-{request.param}.yaml").read_text().replace("frr", "sonic"))
    hall = Hall(spec)
    hall.gpus, hall.plan = request.param, folder / "plan"
    hall.link_at = {end: link for link, ends in hall.links.items() for end in ends}
    return hall


@pytest.fixture(scope="module")
def small_plan(tmp_path_factory):
    folder = tmp_path_factory.mktemp("small")
    weft("plan", EXAMPLES / "zcube-32.yaml", "-o", folder)
    return folder


def figures(page):
    return dict(page.each(".figures > div", "[node.firstChild.textContent, node.querySelector('strong').textContent]"))


def drawn(page, mark):
    return {link for links in page.each(f"#topology .{mark}[data-links]", "node.dataset.links")
            for link in links.split()}


def each_view(page):
    for number in range(len(page.each(".switcher button"))):
        page.click(f".switcher button:nth-child({number + 1})")
        yield
    assert page.each("#topology .picture")


def where(page):
    """The address, the side panel's title and the chosen picture."""
    title, = page.each("#panel", "node.hidden ? '' : node.querySelector('h2').textContent")
    return page.run("location.hash"), title, *page.each(".switcher [aria-pressed=true]")


def too_wide(page, selector):
    """The texts that a reader would have to scroll sideways for."""
    assert page.each(selector)
    spills = "node.getBoundingClientRect().right > innerWidth || node.scrollWidth > node.clientWidth + 1"
    return [text for text in page.each(selector, f"({spills}) && node.textContent") if text]


def printed(page, folder):
    (folder / "page.pdf").write_bytes(page.pdf())
    return run(program("pdftotext"), "-layout", folder / "page.pdf", "-").stdout.split("\f")[:-1]


def test_a_plan_can_be_searched_and_printed(site, show, tmp_path):
    page = show(site.plan / "report.html")
    assert (figures(page)["GPUs"], figures(page)["Links"]) == (f"{site.gpus:,}", f"{len(site.links):,}")
    link, host = rows(site.plan / "links.csv")[-7], rows(site.plan / "devices.csv")[-1]
    assert all(f"{link[end + '_device']} {link[end + '_port']}" in page.search(link["link"].lower()) for end in "ab")
    assert link["link"] in page.search(f"{link['b_device']} {link['b_port']}")
    assert f"{host['rack']} U{host['unit']}" in page.search(host["device"])
    assert host["rack"] in page.each("[data-elevation]", "node.dataset.elevation")
    assert host["device"] in page.search(host["rack"])
    assert page.each("[data-rack].chosen", "node.dataset.rack") == [host["rack"]]

    page.click("#panel > button:not(.close)")
    text = "".join(printed(page, tmp_path))
    assert f"pull list for rack {host['rack']}" in text and "Topology" not in text
    steps = rows(site.plan / f"pull-lists/{host['rack']}.csv")
    cells = page.each("#paper tbody tr", "[...node.cells].map(cell => cell.textContent)")
    assert [(row[2].lower(), row[3].split()[0], row[5], row[7]) for row in cells] == [
        (step["work"], step["cable"], f"{step['device']} {step['port']} U{step['unit']}", step["links"])
        for step in steps]
    assert all(step["cable"] in text for step in steps)
    page.press("Escape")
    assert page.each("#panel", "node.hidden") == [True]

    page.resize(390, 800)
    assert not too_wide(page, "html, #work .scroll, #work td")
    assert page.each("#work tbody tr:first-child td", "node.dataset.title")[1:4] == ["Step", "Do", "Cable"]


def test_search_finds_what_weft_prints_and_a_double_click_opens_its_rack(site, show):
    page = show(site.plan / "report.html")
    link, host = rows(site.plan / "links.csv")[62], rows(site.plan / "devices.csv")[-1]
    label = next(row for row in rows(site.plan / "labels.csv") if row["cable"].endswith(link["link"]))
    address = next(row["address"] for row in rows(site.plan / "addresses.csv")
                   if row["device"] == link["a_device"] and link["a_port"] in row["ports"])
    assert link["link"] == "L00063"
    wanted = dict.fromkeys(
        ["L63", label["cable"], label["cable"].removesuffix(" L00063"), label["here"], label["to"], address,
         f"{link['b_device']}:{link['b_port']}", f"Clean {link['a_device']} {link['a_port']}, then retest."], "L00063")
    wanted |= {f"{host['rack']} U{host['unit']}": host["device"], f"rack {host['rack']}": host["rack"], "L999999": ""}
    for text, title in wanted.items():
        page.press("Escape")
        page.search(text)
        assert (text, where(page)[1]) == (text, title)
    racks = page.each("[data-rack]", "node.dataset.rack")
    for rack in racks[-1], racks[len(racks) // 2]:
        page.press("Escape")
        page.point(f"[data-rack={rack}]", clicks=2)
        assert where(page)[:2] == (f"#rack={rack}", rack)


def test_back_undoes_each_step_and_each_address_shows_it_again(show, small_plan):
    page = show(small_plan / "report.html")
    steps = [where(page)]
    for selector in ["#topology .bundle:last-child", "nav [href='#hall']", "[data-rack=B01]",
                     "#panel > button:not(.close)", ".switcher button:last-child", "#panel .close"]:
        page.click(selector)
        steps.append(where(page))
    assert steps[1][0].startswith("#links=") and steps[1][1].endswith(" links")
    assert steps[2][:2] == ("#hall&" + steps[1][0][1:], steps[1][1])
    assert [step[0] for step in steps[3:]] == ["#rack=B01", "#work&rack=B01&order=Rack+B01",
                                               "#topology&rack=B01&order=Rack+B01&view=2",
                                               "#topology&order=Rack+B01&view=2"]
    for step in steps[-2::-1]:
        page.travel(-1)
        assert where(page) == step
    assert page.each("#work-choice", "node.value") == ["All racks"]
    for step in steps[1], steps[5]:
        assert where(show(small_plan / "report.html", step[0])) == step
    assert page.each("#work-choice", "node.value") == ["Rack B01"] and page.run("scrollY") > 0
    page.search("gpu[02-04]")
    assert "devices=gpu02..gpu04" in where(page)[0]
    assert page.each("#panel td:first-child") == ["gpu02", "gpu03", "gpu04"]
    assert "no such link" in show(small_plan / "report.html", "#link=L99999").each("#panel")[0]


def test_a_swap_is_drawn_on_its_links_and_silence_as_unknown(site, show, tmp_path):
    trunks = [link for link, ends in site.links.items() if ends[0][0].startswith("stride")]
    swapped = {next(iter(site.links)), trunks[len(trunks) // 2]}
    ends = [end for link in sorted(swapped) for end in site.links[link] if end[0].startswith("stride")]
    site.rotate(*ends)
    site.save(hosts=False)
    site.rotate(*ends)
    silent = site.devices[1]
    shutil.rmtree(site.snapshot / silent)
    answer = site.verify("--html", tmp_path / "v.html", code=1)
    page = show(tmp_path / "v.html", dark=True)
    assert figures(page)["Links unknown"] == str(answer["summary"]["unknown"]) != "0"
    for _ in each_view(page):
        assert drawn(page, "error") == swapped
        assert drawn(page, "unknown") and all(site.links[link][1][0] == silent for link in drawn(page, "unknown"))
    racks = {row["device"]: row["rack"] for row in rows(site.plan / "devices.csv")}
    assert set(page.each("[data-rack].error", "node.dataset.rack")) == {
        racks[device] for link in swapped for device, _ in site.links[link]}
    sheet, = printed(page, tmp_path)
    assert f"repairs for rack {answer['repairs'][0]['rack']}" in sheet and "Done by" in sheet
    assert all(" ".join(end) in sheet for end in ends) and "end in hand" in " ".join(sheet.split())


def test_pauses_are_drawn_from_their_source(site, show, tmp_path):
    """One host pauses its switch, and that pauses other hosts."""
    switch = site.devices[-1]
    hosts = {a[0]: a for a, b in site.links.values() if b[0] == switch and a[0].startswith("gpu")}
    source, *victims = list(hosts.values())[:6]
    for step, folder in enumerate(["before", "after"]):
        for end in source, *victims:
            way = "tx" if end == source else "rx"
            (tmp_path / folder / end[0]).mkdir(parents=True)
            (tmp_path / folder / end[0] / "counters.txt").write_text(
                f"$ ethtool -S {end[1]}\nNIC statistics:\n     {way}_prio3_pause: {5 + step * 200000}\n"
                f"     {way}_prio3_pause_duration: {5 + step * 9000000}\n")
    weft("triage", tmp_path / "after", "--baseline", tmp_path / "before", "--interval", "10s", "--spec", site.spec,
         "--html", tmp_path / "t.html", code=1)
    page = show(tmp_path / "t.html")
    assert f"{source[0]} {source[1]} starts a pause storm" in page.each("h1")[0]
    assert sorted(page.each("[data-from]", "[node.dataset.from, node.dataset.to, node.dataset.link]")) == sorted(
        [[source[0], switch, site.link_at[source]]] + [[switch, end[0], site.link_at[end]] for end in victims])
    assert drawn(page, "error") == {site.link_at[source]}
    assert "no evidence" in page.search(site.devices[0]) and "no evidence" not in page.search(source[0])

    first = page.each(".finding[open] .body :is(dt, .picture)", "node.className || node.textContent")
    assert first.index("Fix") < first.index("Cable") < first.index("picture") < first.index("Evidence")
    page.press("Escape")
    listed = page.each(".finding[open] li")
    text = " ".join(" ".join(printed(page, tmp_path)).split()).split("consequences", 1)[1]
    assert all(f"{device} {port}" in text for device, port in victims) and "Show more" not in text
    assert page.each(".finding[open] li") == listed


def test_a_simulated_storm_is_drawn_only_on_paused_links(show, tmp_path):
    spec = write_spec(tmp_path, names="gpu[01-08]", switches="ports: 16, speed: 200G, os: sonic")
    weft("plan", spec, "-o", tmp_path / "plan")
    net, source = Network(tmp_path / "plan"), STUCK
    answer, arguments = simulate_storm(spec, tmp_path / "storm")
    weft("triage", *arguments, "--html", tmp_path / "t.html", code=1)
    page = show(tmp_path / "t.html")
    paused = {(each["to"]["device"], each["from"]["device"], each["link"]) for each in answer["paused_links"]}
    arrows = page.each("[data-from]", "[node.dataset.from, node.dataset.to, node.dataset.link]")
    assert not set(map(tuple, arrows)) - paused
    assert len(arrows) > 4 and arrows[0][0] == source[0]
    assert drawn(page, "error") == {net.link[source]["link"]}
    assert drawn(page, "held") and drawn(page, "held") <= {link for _, _, link in paused}


def test_a_mesh_shows_what_it_did_not_probe(site, show, tmp_path):
    nics = [row for row in rows(site.plan / "addresses.csv") if row["nic"]]
    hosts = [nics[0]["device"], nics[8]["device"]]
    flow = dict.fromkeys("dscp large_sent large_received wrong_dscp seen_dscp ecn_cleared gap_ns overflow".split(), 0)
    flow.update(source=nics[0]["address"].split("/")[0], target=nics[8]["address"].split("/")[0], hops=[], met=True,
                port=50000, small_sent=100, small_received=100, switches=0)
    head = {"kind": "weft-mesh", "format": 1, "fabric": f"zcube-{site.gpus}", "taken": "2025-01-01T00:00:00Z",
            "payload": 4096, "flows": 1, "hosts": hosts, "silent": {hosts[1]: HOSTILE[0]}}
    (tmp_path / "mesh.jsonl").write_text(f"{json.dumps(head)}\n{json.dumps(flow)}\n")
    answer = weft_json("probe", "mesh", site.spec, "--from", tmp_path / "mesh.jsonl", "--html", tmp_path / "m.html",
                       code=3)
    page = show(tmp_path / "m.html")
    assert figures(page)["Links unknown"] == f"{answer['summary']['unknown']:,}"
    assert page.each(".headline.unknown") and HOSTILE[0] in page.each("#findings")[0]
    assert "no evidence" in page.search(nics[-1]["device"])


def test_a_comparison_shows_every_figure_and_calls_models_modelled(show, tmp_path):
    answer = weft_json("compare", EXAMPLES / "zcube-32.yaml", "-o", tmp_path, "--queues", "--size", "64K", "--seeds", 2)
    page = show(tmp_path / "report.html")
    shown = page.each(".measures tr:not(.heading)", "[...node.cells].map(cell => cell.textContent)")
    for measure, (label, *cells) in zip(answer["measures"], shown, strict=True):
        assert label.startswith(measure["label"]) and ("simulated;" in label) == measure["simulated"]
        assert ("modelled;" in label) == (measure["modelled"] and not measure["simulated"])
        for cell, text in zip(measure["cells"], cells, strict=True):
            assert text.startswith(cell["text"] or "") and ("best" in text) == cell["best"]
    assert all(each["answer"] in page.each("#verdict")[0] for each in answer["verdict"])
    assert all(key in page.each("#standings")[0] for key in answer["designs"][0]["chosen"])
    losses = [line for standing in answer["zcube_against"] for line in standing["losses"]]
    assert losses and all(line in page.each("#standings")[0] for line in losses)
    page.resize(390, 800)
    assert not too_wide(page, "html, #measures .scroll, .measures td, .design")
    assert page.each(".measures tr:nth-child(2) td", "node.dataset.title")[:len(answer["designs"])] == [
        design["name"] for design in answer["designs"]]


def simulation(page):
    return json.loads(page.each("#report-data")[0])["simulation"]


def test_a_simulated_run_is_plotted_and_its_pauses_and_victims_drawn(show, tmp_path):
    run_options = ["analyze", "queues", EXAMPLES / "zcube-32.yaml", "--pattern", "alltoall", "--size", "32M",
                   "--control", "none", "--window", "none", "--fault", "stuck:L00001", "--duration", "400us"]
    answer = weft_json(*run_options, "--html", tmp_path / "q.html")
    assert answer == weft_json(*run_options)
    page = show(tmp_path / "q.html")
    paused = {link["link"] for link in answer["paused_links"]}
    assert figures(page)["Ports paused"] == str(len(answer["paused_links"]))
    assert figures(page)["Victims"] == f"{answer['summary']['victims']:,}" != "0"
    for _ in each_view(page):
        assert drawn(page, "held") <= paused and "L00001" in drawn(page, "warning")
    page.click(".switcher button:first-child")
    assert drawn(page, "held")
    assert [text.split()[-1] for text in page.each("#victims td:first-child")] == [
        group["cause"]["link"] for group in answer["victims"]][:8]

    # The plots come from samples, and the JSON from totals.
    data, summary = simulation(page), answer["summary"]
    assert max(data["whole"]["longest_queue_kib"]) == pytest.approx(summary["peak_queue_bytes"] / 1024, abs=0.1)
    stuck = data["ports"][0]
    assert set(stuck["gbps"][-9:]) == {0} and set(stuck["paused_percent"][-9:]) == {100}
    assert page.each("#over-time article h3")[0].endswith("L00001")
    assert len(page.each("#over-time .series")) > 6 and "NaN" not in page.each("main", "node.innerHTML")[0]
    share = math.ceil(100 * answer["paused_links"][0]["paused_us"] / summary["simulated_us"])
    assert f"for up to {share}% of the run" in page.search("L1") and page.each("#panel .plot")


def test_a_deadlock_is_drawn_on_its_links(show, tmp_path):
    spec = write_spec(tmp_path, switches="ports: 12, speed: 200G, os: frr", more="routing: {policy: unfiltered}")
    answer = weft_json("analyze", "queues", spec, "--cycle", "--fail", "stride01", "--fail", "block01", "--html",
                       tmp_path / "q.html", code=1)
    page = show(tmp_path / "q.html")
    cycle = [link["link"] for link in answer["deadlock"]["links"]]
    assert page.each("#deadlock [data-link]", "node.dataset.link") == cycle and drawn(page, "error") == set(cycle)
    assert page.each("#topology .box.idle title") == ["stride01", "block01"]


@pytest.mark.parametrize("spec", ["roft-1024.yaml", "mixed-hall.yaml", "existing/fabric.yaml", "rail-only"])
def test_every_topology_has_every_link_in_its_diagram(spec, show, tmp_path):
    path = EXAMPLES / spec if "." in spec else write_spec(tmp_path, topology=f"kind: {spec}", names="gpu[01-24]",
                                                          nic="ports: 1, speed: 200G")
    weft("plan", path, "-o", tmp_path / "plan")
    page = show(tmp_path / "plan/report.html")
    links = rows(tmp_path / "plan/links.csv")
    counts = [page.each("#topology .bundle title") for _ in each_view(page)]
    assert sum(int(title.split()[-2].replace(",", "")) for view in counts for title in view) == len(links)
    assert links[-1]["a_device"] in page.search(links[-1]["link"])


def test_the_matrix_works_by_keyboard_and_the_address_names_a_link(show, small_plan):
    page = show(small_plan / "report.html", "#link=L00070")
    assert page.each("#panel h2") == ["L00070"]
    page.click(".switcher button:nth-child(2)")
    page.run("document.querySelector('.surface').focus()")
    for key in "ArrowDown", "ArrowRight", "ArrowRight", "Enter":
        page.press(key)
    assert page.each("#panel td:first-child") == [
        row["link"] for row in rows(small_plan / "links.csv")
        if (row["a_device"], row["b_device"]) == ("stride02", "block03")] != []


def test_hostile_names_and_log_lines_stay_text_without_a_spec(show, tmp_path):
    folder = tmp_path / "logs" / os.fsdecode(b"<img src=x onerror=window.broken=1>\xff")
    folder.mkdir(parents=True)
    lines = [f"[{number}.0] NVRM: Xid (PCI:0000:1{number}:00): 79, {text} GPU has fallen off the bus.\n".encode()
             for number, text in enumerate([*HOSTILE, "BYTES"])]
    (folder / "dmesg.txt").write_bytes(b"".join(lines[:-1]))
    (folder / "kern.log").write_bytes(lines[-1].replace(b"BYTES", b"broken \xff\xc3 \x01 bytes"))
    for name in "a.html", "b.html":
        weft("triage", tmp_path / "logs", "--html", tmp_path / name, code=1)
    assert (tmp_path / "a.html").read_text(encoding="utf-8") == (tmp_path / "b.html").read_text(encoding="utf-8")
    page = show(tmp_path / "a.html")
    for text in HOSTILE:
        assert page.search(text.split("\u2028")[-1])
        assert text.replace("\u2028", r"\xe2\x80\xa8") in page.each("#panel")[0]
    assert "onerror=window.broken=1>\\xff" in page.each("main")[0] and "\\x01 bytes" in page.search("79, broken")
    assert len(page.each("script")) == 2 and not page.each("img") and not page.each("#topology")

    weft("verify", "hosts", "--from", tmp_path / "logs", "--html", tmp_path / "v.html", code=3)
    assert show(tmp_path / "v.html").each(".headline.unknown") and "onerror" in page.each("#findings")[0]


def test_a_hostile_neighbour_stays_text_in_a_work_order(show, tmp_path):
    hall = Hall(write_spec(tmp_path))
    near = hall.links["L00001"][1]
    hall.unplug(near)
    hall.plug(near, ("<b>x</b>", "</script><!--"))
    hall.save().verify("--html", tmp_path / "v.html", code=1)
    page = show(tmp_path / "v.html")
    assert "</script><!--" in page.each("#work")[0] and not page.each("b")


def test_the_policy_refuses_any_other_script(browser, small_plan, tmp_path):
    text = (small_plan / "report.html").read_text()
    assert "default-src 'none'" in text
    (tmp_path / "edited.html").write_text(text.replace("</body>", "<script>window.broken = 1</script></body>"))
    page = browser.open(tmp_path / "edited.html")
    assert page.each("h1") and page.run("window.broken") is None
    assert "Content Security Policy" in str(page.problems).replace("-", " ")
