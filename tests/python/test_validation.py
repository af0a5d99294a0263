"""The trainer's curves on held-out networks, and its runs over several seeds."""

import csv
import os

import pytest
from common import words
from training import (  # noqa: F401
    curve,
    in_an_empty_folder,
    trained,
    with_a_short_comparison,
)

import netsiege
from netsiege import train
from netsiege.train import seeds, validation

POOL = "gnp:nodes=9..14,p=0.4,count=4,split="
GAME = f"--network {POOL}train --set game_rules.max_steps=6"


def test_validation_is_at_fixed_steps_on_other_networks_and_resumes(monkeypatch):
    marks = [validation.next_mark(steps) for steps in (0, 10**6, 69 * 10**5, 7 * 10**6)]
    assert marks == [10**6, 2 * 10**6, 7 * 10**6, 10**7]
    monkeypatch.setattr(validation, "next_mark", lambda steps: steps // 1000 * 1000 + 1000)
    trained(GAME, "--steps 1536 --logdir curves")
    result = trained("--resume --steps 2560")
    with open("curves/validation.csv") as file:
        rows = list(csv.DictReader(file))
    points = curve("curves", "validation/blue_win_rate")
    assert [int(row["steps"]) for row in rows] == [point.step for point in points]
    assert [point.step for point in points] == [1024, 1536, 2048, 2560]

    env = netsiege.make_vec(
        POOL + "validation", num_envs=256, config="blue.safetensors", pool="redraw", device="cpu"
    )
    played = env.evaluate("blue.safetensors", seed=1001)
    assert result["held_out"] and result["built_ins"].keys() >= {"idle", "camp", "contain"}
    assert played["mean_return"] == result["mean_return"] == float(rows[-1]["mean_return"])


@pytest.mark.parametrize("options", ["", "--self-play"])
def test_each_seed_is_the_run_that_it_would_be_by_itself(options, capsys):
    options = f"{GAME} {options} --device cpu --envs 8 --steps 512"
    result = train.main(words(options, "--seed 4 --seeds 2"))
    assert "interquartile mean" in capsys.readouterr().out
    assert [run["seed"] for run in result["runs"]] == [4, 5]
    assert netsiege.Policy.load("blue.safetensors").observation == "ranked:8"
    alone = train.main(words(options, "--seed 5 --out alone.safetensors"))
    assert alone["mean_return"] == result["runs"][1]["mean_return"] != result["mean_return"]
    mean = (alone["mean_return"] + result["mean_return"]) / 2
    assert result["over_seeds"]["mean_return"]["iqm"] == pytest.approx(mean)
    # After a stop between two seeds, the first one's checkpoint says what the next one is.
    os.rename("blue.seed-5.safetensors", "second")
    for name in [name for name in os.listdir() if ".seed-5." in name]:
        os.remove(name)
    train.main(words("--device cpu --resume --seeds 2"))
    train.main(words("--device cpu --config second --out again"))
    for name in "blue.seed-5.safetensors", "again":
        with open("second", "rb") as before, open(name, "rb") as after:
            assert before.read() == after.read()


def test_a_later_seeds_agent_is_refused_before_the_first_is_trained(tmp_path):
    (tmp_path / "blue.seed-6.safetensors").write_text("an agent")
    with pytest.raises(ValueError, match=r"blue\.seed-6\.safetensors: a trained agent is there"):
        train.main(words(GAME, "--device cpu --envs 2 --steps 1 --seed 4 --seeds 3"))
    assert not os.path.exists("blue.safetensors")


def test_nothing_is_trained_on_a_tasks_test_split(capsys):
    with pytest.raises(SystemExit):
        train.main(words("--task outbreak-100-v1 --split test --device cpu --steps 1"))
    assert "for the final score alone" in capsys.readouterr().err


def test_a_task_needs_no_other_option_and_is_resumed_as_a_plain_game():
    brief = "--device cpu --envs 2 --horizon 2 --steps 4 --set game_rules.max_steps=1"
    result = train.main(words("--task outbreak-100-v1", brief))
    settings = result["training"]["settings"]
    assert (result["training"]["observation"], settings["architecture"]) == ("ranked:32", "nodes")
    assert result["held_out"] and "guard" not in result["built_ins"]
    # A scheduler gives the same command again.
    assert train.main(words("--task outbreak-100-v1 --resume", brief))["config"] == result["config"]


def test_the_interquartile_mean_ignores_outliers():
    summary = seeds.summary([-100, 1, 2, 3, 4, 5, 6, 900])
    assert summary["iqm"] == 3.5 and summary["low"] < 3.5 < summary["high"]
