"""The benchmark's report, in a real browser."""

import json
import re

import pytest
from browser import PHONE, assert_fits_every_reader
from common import SAMPLES, in_process

TOPOLOGY = "watts-strogatz:k=4,p=0.123456789,seed=1234567890123"
SWEEP = f"bench --device cpu --nodes 18,40 --output host --steps 2 --topology {TOPOLOGY}"
#: The earlier run's speeds, by batch size. This run lies far from each, and lacks the last size.
EARLIER = {4: 0.01, 8: 1e12, 16: 5e12}
#: The value of a figure's highest point, from where it lies between the labels of the axis.
HIGHEST = """(figure) => {
  const units = { k: 3, M: 6, G: 9, T: 12 };
  const [low, high] = [...figure.querySelectorAll("text[text-anchor=end]")].slice(-2).map((text) => {
    const [number, unit] = text.textContent.trim().split(" ");
    return { y: +text.getAttribute("y"), power: Math.log10(number) + (units[unit] ?? 0) };
  });
  const lines = figure.querySelectorAll(".scrolls polyline:not([stroke='#000000'])");
  const markers = [...lines].filter((line) => line.points.length > 3).map((line) => line.getBBox());
  const y = Math.min(...markers.map((box) => box.y + box.height / 2));
  return 10 ** (low.power + ((high.power - low.power) * (y - low.y)) / (high.y - low.y));
}"""


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    out = tmp_path_factory.mktemp("report") / "report.html"
    monday = out.with_name("monday.json")
    in_process(SWEEP, "--envs 4,8,16 --out", monday)
    earlier = json.loads(monday.read_text())
    for point in earlier["points"]:
        point |= dict.fromkeys(("steps_per_second", "slowest", "fastest"), EARLIER[point["envs"]])
    monday.write_text(json.dumps(earlier))
    collectives = ["--collectives", SAMPLES / "collectives-1.json"]
    in_process(SWEEP, "--envs 4,8", *collectives, "--compare", monday, "--out", out)
    return out


def test_it_fits_every_reader(open_page, report):
    assert_fits_every_reader(open_page, report)


def test_each_run_is_shown_at_its_own_best_batch(open_page, report):
    page = open_page(report)
    assert page.locator("table").first.inner_text().count("5.00 T with 16 envs\t-100%") == 2
    # The earlier run's best is five times its speed with 8 environments. The third figure has that.
    best, by_batch = (page.locator("figure").nth(at).evaluate(HIGHEST) for at in (0, 2))
    assert (best, by_batch) == pytest.approx((5e12, 1e12), rel=0.25)


def test_regressions_and_bottlenecks_are_summed_up_first(open_page, report):
    page = open_page(report)
    findings = page.locator("#summary li").all_inner_texts()
    assert findings[0] == "2 of 4 comparable points have regressed."
    assert all(re.fullmatch(r"Regressed, -100%: .* nodes, 8 envs.", each) for each in findings[1:3])
    assert findings[3].endswith("its own best batch size, speed has changed by -100%.")
    assert sum(map(int, re.findall(r"\((\d) of 2 cases\)", findings[-1]))) == 2
    box = page.locator("#summary").bounding_box()
    assert box["y"] + box["height"] < page.viewport_size["height"]


def test_it_labels_both_runs_and_clips_no_legend(open_page, report):
    page = open_page(report, PHONE)
    assert re.search(
        r"This run: CPU.*The earlier run: \S*monday.json", page.inner_text("header"), re.S
    )
    assert "from the earlier run's 1.00 T at this batch size, REGRESSION" in page.inner_text("body")
    legend = page.locator("figure ul").first
    assert "seed=1234567890123, default, host" in legend.inner_text()
    assert "dashed: the earlier run" in legend.inner_text()
    assert legend.evaluate("list => list.scrollWidth <= list.clientWidth")
    chart = page.locator(".scrolls > svg").first
    small = chart.bounding_box()["width"]
    page.locator("input").first.press(" ")
    assert chart.bounding_box()["width"] > 2 * small


def test_names_stay_text(open_page, tmp_path):
    network = tmp_path / "<b><img src=x>.csv"
    network.write_text("a,b\nb,c\n")
    sweep = "bench --device cpu --envs 4 --steps 2 --network"
    in_process(sweep, network, "--out", tmp_path / "report.html")
    page = open_page(tmp_path / "report.html")
    assert network.name in page.inner_text("table") and network.name in page.inner_text("#summary")
    assert page.locator("b, img").count() == 0 and page.locator("figure").count() >= 2
