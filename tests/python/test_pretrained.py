"""The trained defenders that come with the tasks."""

import copy
import math
import re

import pytest
from common import ROOT

import netsiege
from netsiege._env.score import listed

TASK = "outbreak-100-v1"
#: The task's game on one small network, which is quick to make and to play.
OWN = {"network": "ring:nodes=12", "task": TASK, "overrides": {"max_steps": 8}, "seed": 0}
WORDS = f"--task {TASK} --network ring:nodes=12 --set max_steps=8 --device cpu"


@pytest.mark.parametrize("task", netsiege.tasks())
def test_each_task_has_a_defender_that_fits_it_and_says_how_it_was_trained(task):
    policy = netsiege.Policy.pretrained(task)
    assert policy.training["steps"] > 0 and len(policy.held.core.to_file()) < 100_000
    assert all("split=train" in name for name in policy.config["network"])
    env = netsiege.make_vec("ring:nodes=12", task=task, num_envs=4, device="cpu", seed=0)
    assert (env.policy_actions("pretrained") == env.policy_actions(policy)).all()


@pytest.mark.parametrize(
    "task", [name for name, task in listed().items() if "pretrained" in task["baselines"]]
)
def test_each_defender_has_its_published_score(task, cuda):
    """Devices round differently, which changes a few episodes."""
    found = netsiege.score("pretrained", task, device=cuda, quiet=True)
    assert found["win_rate_low"] <= listed()[task]["baselines"]["pretrained"]
    assert found["win_rate_high"] >= listed()[task]["baselines"]["pretrained"]


def test_the_smallest_tasks_defender_has_its_score_on_the_cpu():
    episodes, published = 96, listed()[TASK]["baselines"]
    wins = netsiege.score("pretrained", TASK, episodes=episodes, device="cpu")["win_rate"]
    spread = math.sqrt(published["pretrained"] * (1 - published["pretrained"]) / episodes)
    assert abs(wins - published["pretrained"]) < 3 * spread


def test_the_readmes_replay_is_of_a_win(cli, tmp_path):
    (words,) = re.findall(r"netsiege (view .*) --out", (ROOT / "README.md").read_text())
    assert "--policy pretrained" in words
    assert cli(words, "--device cpu --out", tmp_path / "replay.html")["steps"] == 200


def test_python_takes_it_wherever_a_policy_is_named(tmp_path):
    env = copy.deepcopy(netsiege.make_vec(num_envs=3, device="cpu", **OWN))
    expected = env.evaluate(netsiege.Policy.pretrained(TASK), seed=1)
    assert (
        env.evaluate("pretrained", seed=1) == env.evaluate(f"pretrained:{TASK}", seed=1) == expected
    )
    assert env.rollout("pretrained", 2)["actions"].shape == (2, 3)
    assert netsiege.view(env, "pretrained", tmp_path / "replay.html").exists()
    assert netsiege.record(env, "pretrained", tmp_path / "data", steps=3).manifest
    reds = [
        netsiege.make_vec(side="red", blue=blue, num_envs=3, device="cpu", **OWN)
        for blue in ("pretrained", netsiege.Policy.pretrained(TASK))
    ]
    reds.append(netsiege.make_vec(config=reds[0].config, num_envs=3, device="cpu"))
    assert len({red.evaluate("valid", seed=1)["mean_return"] for red in reds}) == 1
    greedy = env.evaluate(netsiege.Policy.pretrained(TASK).greedy(), seed=1)
    assert env.evaluate("pretrained:greedy", seed=1) == greedy
    assert netsiege.assess(changes=0, policy="pretrained", episodes=32, device="cpu", **OWN)[
        "nodes"
    ]
    with pytest.raises(ValueError, match="no task is named"):
        netsiege.make_vec(device="cpu").evaluate("pretrained")


def test_the_command_takes_it_wherever_a_policy_is_named(cli, tmp_path):
    own, named = (
        cli("run --envs 3", WORDS, "--policy", name)
        for name in ("pretrained", f"pretrained:{TASK}")
    )
    assert own["policy"] == "pretrained" and own["checksum"] == named["checksum"]
    assert cli("view --policy pretrained", WORDS, "--out", tmp_path / "replay.html")["steps"] > 0
    cli("record --policy pretrained --envs 2 --steps 3", WORDS, "--out", tmp_path / "data")
    assert cli("assess --policy pretrained --changes 0 --episodes 32", WORDS)["nodes"]
    assert cli("run --envs 3 --policy pretrained:greedy", WORDS)["policy"] == "pretrained:greedy"
    assert "no task is named" in cli("run --device cpu --policy pretrained", status=2)
    assert "is not one of" in cli("run --device cpu --policy pretrained:nothing", status=2)
