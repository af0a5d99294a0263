"""`score` and `tasks`, as commands and as functions."""

import numpy as np
import pytest
from common import SAMPLES, in_process

import netsiege

TASK = "outbreak-100-v1"
SCORE = f"score --device cpu --task {TASK} --episodes 12"
KEYS = ["win_rate", "win_rate_low", "win_rate_high", "availability", "episodes"]


def score(policy, **options):
    return netsiege.score(
        policy, TASK, **{"episodes": 12, "device": "cpu", "quiet": True} | options
    )


def test_the_command_and_python_list_the_same_tasks(cli, capfd):
    listed = cli("tasks")["tasks"]
    assert [task["name"] for task in listed] == netsiege.tasks()
    in_process("tasks")
    (row,) = (line for line in capfd.readouterr().out.splitlines() if line.startswith(TASK))
    assert row.split(maxsplit=len(listed[0]["baselines"]) + 1)[1:] == [
        *(f"{wins:.1%}" for wins in listed[0]["baselines"].values()),
        listed[0]["summary"],
    ]


def test_the_command_and_python_give_the_same_score(cli):
    printed = cli(SCORE, "--policy contain --policy idle")
    assert (printed["task"], printed["baselines"]) == (TASK, cli("tasks")["tasks"][0]["baselines"])
    for entry in printed["policies"]:
        assert list(entry) == ["policy", *KEYS]
        assert score(entry.pop("policy")) == entry
    contain, idle = printed["policies"]
    assert 1 > contain["availability"] > idle["availability"] > 0
    assert contain["win_rate_low"] <= contain["win_rate"] <= contain["win_rate_high"]


def test_a_function_is_scored_as_the_built_in_that_it_copies(capsys):
    shapes = set()

    def third_action(observation, info):
        shapes.add(observation.shape)
        return np.full(len(observation), 3)

    ours = score(third_action, observation="focus:4", quiet=False)
    assert ours == score("constant:3", observation="focus:4")
    assert shapes == {(12, 60)}
    printed = capsys.readouterr().out
    assert (
        printed.count("\n") == 1
        and "baselines" in printed
        and f"{ours['availability']:.1%}" in printed
    )


def test_a_policy_file_brings_its_own_observation(cli, tmp_path):
    import torch

    env = netsiege.make_vec(task=TASK, split="validation", observation="focus:4", device="cpu")
    layer = torch.nn.Linear(*env.single_observation_space.shape, env.single_action_space.n)
    netsiege.Policy.from_torch(torch.nn.Sequential(layer), env).save(tmp_path / "blue")
    (entry,) = cli(SCORE, "--policy", tmp_path / "blue")["policies"]
    assert entry == {"policy": str(tmp_path / "blue")} | score(tmp_path / "blue")


def test_bad_input_is_refused_by_name(cli):
    assert TASK in cli("score --task outbreak", status=2)
    assert "at least 1" in cli(f"score --task {TASK} --episodes 0", status=2)
    assert "was made for" in cli(SCORE, "--policy", SAMPLES / "policy-1.safetensors", status=2)
    with pytest.raises(ValueError, match=TASK):
        netsiege.score("idle", "outbreak")
    with pytest.raises(TypeError, match="task: expected one of"):
        netsiege.score(TASK, lambda observation, info: 0)
    with pytest.raises(ValueError, match=r"api.*wgpu"):
        score("idle", api="vulkan")
