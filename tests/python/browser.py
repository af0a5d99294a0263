"""One browser for the tests of every page, and the checks that each page must pass."""

import io
import shutil

import numpy as np
import pytest
from common import library, missing

PHONE = {"width": 380, "height": 760}
LAPTOP = {"width": 1280, "height": 800}


def pytest_collection_modifyitems(items):
    """Playwright keeps an event loop running in this thread, which no other test should meet."""
    items.sort(key=lambda item: "tab" in item.fixturenames)


@pytest.fixture(scope="session")
def tab():
    """One tab serves every test, since opening one takes longer than most of them."""
    path = shutil.which("chromium")
    if not path:
        missing("chromium is not installed")
    with library("playwright.sync_api").sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=path).new_page(has_touch=True)
        faults = []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda asked: asked.is_navigation_request() or faults.append(asked.url))
        yield page, faults


@pytest.fixture
def open_page(tab):
    """Opens a file. It must raise no error, and ask for nothing but itself."""
    page, faults = tab

    def open_page(path, size=LAPTOP, scheme="light"):
        page.set_viewport_size(size)
        page.emulate_media(color_scheme=scheme)
        page.goto(path.as_uri())
        return page

    faults.clear()
    yield open_page
    assert not faults, faults


def cut_off(page, side):
    """The start of each box whose content is larger than it, in `"Width"` or in `"Height"`."""
    return page.evaluate(
        """(side) => [...document.body.querySelectorAll(":not(input, select, svg, svg *)")]
          .filter((box) => getComputedStyle(box).overflow !== "visible")
          .filter((box) => box[`scroll${side}`] > box[`client${side}`] + 1)
          .map((box) => box.outerHTML.slice(0, 80))""",
        side,
    )


def out_of_reach(page):
    """The start of each control that is shown, and that the Tab key never comes to."""
    count = page.evaluate(
        """() => {
          const controls = "a[href], button, input, select, summary, [tabindex='0']";
          const shown = [...document.querySelectorAll(controls)]
            .filter((each) => each.checkVisibility({ visibilityProperty: true }) && !each.disabled);
          window.unreached = new Set(shown);
          addEventListener("focusin", (event) => unreached.delete(event.target));
          shown[0]?.focus();
          unreached.delete(document.activeElement);
          return shown.length;
        }"""
    )
    for _ in range(count):
        page.keyboard.press("Tab")
    return page.evaluate("[...unreached].map((each) => each.outerHTML.slice(0, 80))")


def assert_fits_every_reader(open_page, path):
    """Checks a page on a phone in the dark, on a laptop in the light, and by keyboard.

    Only on a phone may a box scroll, and only sideways, as a wide table must.
    """
    for size, scheme in [(PHONE, "dark"), (LAPTOP, "light")]:
        page = open_page(path, size, scheme)
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"]
        assert not (boxes := cut_off(page, "Height")), boxes
        screen = library("PIL.Image").open(io.BytesIO(page.screenshot()))
        lightness = np.median(screen.convert("L"))
        assert (lightness < 128) == (scheme == "dark")
    assert not (boxes := cut_off(page, "Width")), boxes
    assert not (controls := out_of_reach(page)), controls
