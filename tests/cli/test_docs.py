import os
import re
import shutil

import pytest
from harness import EXAMPLES, ROOT, WEFT, run, weft
from labs import require_lab

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]


def script_of(page):
    """Its `sh` blocks in turn. A command succeeds, unless a comment gives its exit code."""
    script = "".join(re.findall(r"```sh\n(.*?)```", page.read_text(), re.S))
    return re.sub(r"^(.*?) +# exits with (\d)$", r"code=0; \1 || code=$?; test $code = \2", script, flags=re.M)


def with_its_tier(page):
    return pytest.param(page, id=page.name, marks=[pytest.mark.full] if " lab " in script_of(page) else [])


@pytest.mark.parametrize("page", map(with_its_tier, filter(script_of, PAGES)))
def test_the_commands_in_the_docs_run(tmp_path, page):
    script = script_of(page)
    if " lab " in script:
        require_lab()
    (tmp_path / "build").symlink_to(WEFT.parent)
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    try:
        run("sh", "-ex", "-c", script, cwd=tmp_path, env={**os.environ, "PATH": f"{WEFT.parent}:{os.environ['PATH']}"})
    finally:
        for spec in set(re.findall(r"lab up (\S+)", script)):
            weft("lab", "down", tmp_path / spec)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_that_need_hardware_are_at_least_weft_s_own(page):
    for line in re.findall(r"^(?:\$ |    )(?:sudo )?(?:build/)?weft ([a-z].*)", page.read_text(), re.M):
        words = re.split(r" -- |[#|>]", line)[0].split()
        text = weft(words[0], "--help").stdout
        if words[1:] and re.search(rf"^  {re.escape(words[1])} ", text.partition("Subcommands:")[2], re.M):
            text = weft(*words[:2], "--help").stdout
        assert not [word for word in words if word.startswith("--") and word not in text], line


def test_the_manual_stays_short():
    written = [page for page in (ROOT / "docs").glob("*.md") if page.name not in ("commands.md", "findings.md")]
    words = [word for page in written for word in page.read_text().split() if re.search(r"\w", word)]
    assert len(written) <= 25 and len(words) <= 25_000


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_between_pages_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        text = (page.parent / path if path else page).read_text(errors="replace")
        headings = [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-")
                    for title in re.findall(r"^#+ (.*)", text, re.M)]
        assert not anchor or anchor in headings, f"{path}#{anchor}"
