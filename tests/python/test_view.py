"""Replays and benchmark reports, in a real browser."""

import json
import os
import shutil

import pytest
from common import SET_BUSY, command

import netsiege

sync_api = pytest.importorskip("playwright.sync_api")


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium")
    if not path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not installed")
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def open_page(browser):
    """A page must raise no error, and ask for nothing but itself."""
    page, faults = browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on(
        "request", lambda request: request.is_navigation_request() or faults.append(request.url)
    )

    def open_page(path):
        page.goto(path.as_uri())
        return page

    yield open_page
    page.close()
    assert not faults


def picture(page, name):
    return page.evaluate(f"document.getElementById('{name}').toDataURL()")


def test_the_scrubber_shows_the_recorded_episode(open_page, tmp_path):
    command(
        "record --device cpu --envs 3 --episodes 2 --state --policy valid",
        SET_BUSY,
        "--out",
        tmp_path / "data",
    )
    report = command("view", tmp_path / "data", "--env 2 --episode 1 --out", tmp_path / "page.html")
    data = netsiege.Dataset(tmp_path / "data")
    start = (data["terminated"] | data["truncated"])[:, 2].argmax() + 1
    page = open_page(tmp_path / "page.html")
    for step in (report["steps"] - 1, 1, 3):
        page.fill("#scrubber", str(step))
        count = data["state_compromised"][start + step, 2].sum()
        assert page.inner_text("#truth-count") == f"{count} of 18 compromised"
        assert f"reward {data['rewards'][start + step - 1, 2]:.2f}" in page.inner_text("#action")
    page.click("#play")
    sync_api.expect(page.locator("#action")).to_contain_text("blue has")


def test_a_large_network_is_drawn_in_both_layouts(open_page, tmp_path):
    command("view --network watts-strogatz:nodes=9000 --steps 100 --out", tmp_path / "page.html")
    page, pictures = open_page(tmp_path / "page.html"), set()
    for layout in ("grid", "graph"):
        page.select_option("#layout", layout)
        for step in ("1", "100"):
            page.fill("#scrubber", step)
            pictures.add(picture(page, "truth"))
        pictures.add(picture(page, "sight"))
    assert len(pictures) == 6


def test_names_stay_text(open_page, tmp_path):
    names = ["</script><b>x</b>", "<!--<script>", "<img src=x onerror=alert(1)>"]
    edges = [{"source": a, "target": b} for a in names for b in names if a < b]
    network = tmp_path / "<b>.json"
    network.write_text(json.dumps({"nodes": [{"id": name} for name in names], "edges": edges}))
    command("view --policy constant:2 --network", network, "--out", tmp_path / "page.html")
    command(
        "bench --device cpu --envs 4 --steps 2 --network",
        network,
        "--out",
        tmp_path / "report.html",
    )
    page = open_page(tmp_path / "page.html")
    page.fill("#scrubber", "1")
    assert names[0] in page.inner_text("#action") and page.locator("b, img").count() == 0
    page = open_page(tmp_path / "report.html")
    assert "<b>.json" in page.inner_text("table") and page.locator("b, img").count() == 0
    assert page.locator("svg").count() >= 2
