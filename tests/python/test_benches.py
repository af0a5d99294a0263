"""The script that measures the performance pages, and the tables that are written from its output."""

import json
import runpy
import subprocess
import sys

from common import ROOT

sys.path.append(str(ROOT / "benches"))
TABLES = runpy.run_path(str(ROOT / "benches/tables.py"))


def test_the_pages_hold_what_was_measured():
    results = json.loads(TABLES["FIGURES"].read_text())
    assert not results["machine"]["tiny"]
    pages = [page.read_text() for page in TABLES["PAGES"]]
    assert [TABLES["filled"](page, results) for page in pages] == pages, "run scripts/generate"
    marked = [mark[2] for page in pages for mark in TABLES["MARKED"].finditer(page)]
    assert sorted(marked) == sorted(["machine", *TABLES["TABLES"]])


def test_measuring_goes_on_after_a_failure_and_keeps_other_sections(tmp_path):
    out = tmp_path / "figures.json"

    def measure(*wanted):
        words = [sys.executable, ROOT / "benches/measure.py", "--tiny", "--device=cpu", *wanted]
        words += ["--out", out, "--files", tmp_path, f"--command={sys.executable} -m netsiege"]
        return subprocess.run(words, capture_output=True, text=True)

    assert measure("games/worst", "recording/all").returncode == 0
    # The folder of other people's files is empty.
    failed = measure("training/acuto", "twin/1000")
    assert failed.returncode == 1 and "these failed: training/acuto" in failed.stderr
    cases = json.loads(out.read_text())["cases"]
    assert "error" in cases.pop("training/acuto")
    assert list(cases) == ["games/worst", "recording/all", "twin/1000"]
    assert all(case["steps_per_second"] > 0 for case in cases.values())
    assert "there is no gamez" in measure("gamez").stderr
