"""No command destroys its input, or loses its work for want of a place to put it."""

import json
import os
import shutil
import subprocess

import pytest
from common import COMMAND, SAMPLES, words

from netsiege import _core

BENCH = "bench --device cpu --nodes 9 --envs 2 --steps 2"
#: It would play for hours, so a refusal must come first.
ENDLESS_BENCH = "bench --device cpu --nodes 9 --steps 99999999999 --seconds 9999"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    shutil.copytree(SAMPLES / "release-0.1.0/files", tmp_path, dirs_exist_ok=True)
    shutil.copytree(SAMPLES / "release-0.1.0/default", tmp_path / "data")
    shutil.copy(SAMPLES / "bench-1.json", tmp_path)
    shutil.copy(SAMPLES / "collectives-1.json", tmp_path)
    manifest = json.loads((SAMPLES / "release-0.1.0/default/manifest.json").read_text())
    (tmp_path / "mode.json").write_text(json.dumps(manifest["recipe"]["game_mode"]))
    (tmp_path / "link.csv").symlink_to("office.csv")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "line",
    [
        "view --network office.csv --out office.csv",
        "view --network office.csv --out pool/../link.csv",
        "view --network office.csv --node-table office-nodes.csv --out office-nodes.csv",
        "view --network pool --out pool/star.gml",
        "view --game-mode mode.json --out mode.json",
        "view data --out data/manifest.json",
        "view data --out data/shard-000000.safetensors",
        f"{BENCH} --network yt.json --out report.html --out yt.json",
        f"{BENCH} --game-mode mode.json --out mode.json",
        f"{BENCH} --compare bench-1.json --out bench-1.json",
        f"{BENCH} --collectives collectives-1.json --out collectives-1.json",
    ],
)
def test_an_input_is_never_the_output(line, cli, folder):
    before = contents(folder)
    assert "which is an input" in cli(line, status=2)
    assert contents(folder) == before


@pytest.mark.parametrize("out", ["nowhere/page.html", "pool", "new/", "page.png"])
@pytest.mark.parametrize("line", [ENDLESS_BENCH, "view --episode 4000000000"])
def test_a_bad_output_is_refused_before_the_work(line, out, cli, folder):
    assert out in cli(line, "--out", out, status=2)


def test_bench_reads_every_file_before_it_measures(cli, folder):
    assert "absent.csv" in cli(ENDLESS_BENCH, "--network ring --network absent.csv", status=2)


def test_bench_is_saved_though_nobody_reads_what_it_prints(folder):
    reader, writer = os.pipe()
    os.close(reader)
    subprocess.run(words(*COMMAND, BENCH, "--out sweep.json"), stdout=writer, check=True)
    os.close(writer)
    assert json.loads((folder / "sweep.json").read_text())["points"]


def test_a_replaced_file_keeps_its_permissions(folder):
    (folder / "office.csv").chmod(0o600)
    _core.write_output("link.csv", b"new")
    assert (folder / "office.csv").read_bytes() == b"new"
    assert (folder / "office.csv").stat().st_mode & 0o777 == 0o600
