"""The trainer's `--model`, and such a module as a player."""

import itertools
from pathlib import Path

import numpy as np
import pytest
import torch
from common import BUSY, ROOT, SAMPLES, assert_same, words
from torch import nn
from training import in_an_empty_folder, with_a_short_comparison  # noqa: F401

import netsiege
from netsiege import train
from netsiege.train import Interface, ModelPolicy
from netsiege.train.model import Model, class_named

EXAMPLES = ROOT / "examples/models.py"
MINE = """
import torch
from torch import nn

class Plain(nn.Module):
    def __init__(self, game):
        super().__init__()
        self.layer = nn.Linear(game.shape[0], game.actions + 1)
    def forward(self, observation):
        scores = self.layer(observation)
        return scores[:, 1:], scores[:, 0]

class Blind(nn.Module):
    '''It sees nothing, so only its memory can tell one step from the next.'''
    memory_size = 1
    def __init__(self, game):
        super().__init__()
        self.layer = nn.Linear(1, game.actions + 1)
    def forward(self, observation, memory):
        scores = self.layer(memory)
        return scores[:, 1:], scores[:, 0], memory + 1

class Asks(Plain):
    def forward(self, observation, weather): ...

class Short(Plain):
    def forward(self, observation):
        return self.layer(observation)
"""


def in_play(module, env):
    return Model(module, env.games, Interface.of(env.games, "blue"))


def trained(model, *options, device="cpu"):
    Path("mine.py").write_text(MINE)
    small = "--envs 64 --horizon 8 --minibatches 2 --set game_rules.max_steps=30 --json"
    return train.main(words("--model", model, "--device", device, small, *options))


def test_in_a_task_a_model_first_copies_contain(path):
    model, game = (
        f"{EXAMPLES}:Recurrent",
        "--task outbreak-100-v1 --network barabasi-albert:nodes=20",
    )
    assert trained(model, game, "--steps 1")["training"]["settings"]["imitate"] > 0
    options = "--observation ranked:4 --imitate 1 --steps 24000 --overwrite"
    trained(model, game, options, device=path.device)
    policy = ModelPolicy.load("blue.safetensors", model)
    env = netsiege.make_vec(config=policy.config, num_envs=200, device="cpu")
    copy, teacher, chance = (
        env.evaluate(each, seed=5)["mean_length"] for each in (policy, "contain", "valid")
    )
    assert copy - chance > 0.7 * (teacher - chance) > 0


@pytest.mark.parametrize("name", ["Recurrent", "Graph"])
def test_the_examples_learn_and_play_from_their_files(name, path):
    model = f"{EXAMPLES}:{name}"
    options = "--observation ranked:4 --action-masks --reward cleaned=1 --gamma 0.3 --steps 16000"
    result = trained(model, options, "--learning-rate 0.01", device=path.device)
    bar = 1.5 * result["built_ins"]["random"]["mean_return"]
    assert result["mean_return"] > bar
    policy = ModelPolicy.load("blue.safetensors", model)
    env = netsiege.make_vec(config=policy.config, num_envs=64, device="cpu")
    again = env.evaluate(policy, seed=0)
    assert again["mean_return"] > bar
    assert again == env.evaluate(policy, seed=0)
    with pytest.raises(ValueError, match="action_masks is True, but this game's is False"):
        netsiege.make_vec(observation="ranked:4", device="cpu").evaluate(policy)


def test_self_play_resumes_and_its_red_is_an_opponent(path):
    options = "--self-play --defenders 2 --observation focus:2"
    trained("mine.py:Plain", options, "--steps 2048", device=path.device)
    before = train.checkpoint.read("blue.red.safetensors")
    trained("mine.py:Plain", "--resume --steps 3072", device=path.device)
    after = train.checkpoint.read("blue.red.safetensors")
    assert [each.learner["adam.0.step"].item() for each in (before, after)] == [4, 6]
    assert_same(after.past[:2], before.past)
    red = ModelPolicy.load("blue.red.safetensors", "mine.py:Plain")
    env = netsiege.make_vec(
        red=red, num_envs=8, device="cpu", overrides={"game_rules.max_steps": 20}
    )
    assert env.evaluate("idle")["red_played_basic_attack"] > 0
    with pytest.raises(ValueError, match="its side is red, but this game's is blue"):
        env.evaluate(red)
    for model, cause in [("--model mine.py:Blind", "Plain.*Blind"), ("", "model.*mlp")]:
        with pytest.raises(ValueError, match=cause):
            train.main(words("--resume --steps 9000 --device cpu", model))


def test_a_memory_starts_blank_in_each_episode_of_play_and_of_learning():
    Path("mine.py").write_text(MINE)
    game = {"num_envs": 3, "defenders": 2, "overrides": {"game_rules.max_steps": [2, 3, 5]}}
    game |= {"observation": "focus:2", "autoreset_mode": "same_step", "output": "torch"}
    env = netsiege.make_vec(device="cpu", seed=0, **game)
    interface, memories = Interface.of(env.games, "blue"), []
    module = class_named("mine.py:Blind")(interface)
    module.register_forward_pre_hook(
        lambda *given: memories.append(given[2]["memory"][:, 0].tolist()), with_kwargs=True
    )
    expected = [[t % length for length in (2, 2, 3, 3, 5, 5)] for t in range(9)]
    env.evaluate(ModelPolicy(module, interface), episodes=1)
    assert [each[-2:] for each in memories] == [each[-2:] for each in expected[:5]]
    memories.clear()
    module.unroll, settings = 4, train.settings.Settings(horizon=8, minibatches=1)
    train.model_learner.ModelLearner(in_play(module, env), env, settings).advance()
    assert memories == expected + [expected[t] + expected[t + 4] for t in range(4)]


class Spy(nn.Module):
    def forward(self, observation, adjacency): ...


def test_adjacency_joins_the_listed_nodes_that_each_network_joins():
    pool = "gnp:nodes=5..12,p=0.4,count=4"
    env = netsiege.make_vec(pool, num_envs=8, observation="ranked:8", overrides=BUSY, device="cpu")
    observation, info = env.reset(seed=0)
    adjacency = in_play(Spy(), env).rows(observation, info, "cpu")["adjacency"]
    assert adjacency.any() and (info["focus_nodes"] < 0).any()
    for found, nodes, graph in zip(adjacency, info["focus_nodes"], info["graph"], strict=True):
        edges = set(map(tuple, env.edge_index(graph).T))
        assert found.flatten().tolist() == [p in edges for p in itertools.product(nodes, nodes)]


def test_edge_index_is_that_of_pytorch_geometric():
    class Counts(nn.Module):
        def forward(self, observation, edge_index):
            self.edge_index = edge_index
            return torch.zeros(4, env.games.side.actions), torch.zeros(4, 1)

    env = netsiege.make_vec(num_envs=2, defenders=2, observation="nodes", device="cpu")
    model, seen = in_play(Counts(), env), env.reset(seed=0)
    model.scores(rows := model.rows(*seen, "cpu"), model.blank_memory(rows))
    assert_same(model.module.edge_index, netsiege.pyg.Graphs(env)(*seen).edge_index)


def test_several_actions_are_drawn_by_their_chances_and_never_from_the_forbidden():
    env = netsiege.make_vec(observation="focus:2", actions_per_step=3, device="cpu")
    chances = torch.tensor([0.6, 0.2, 0.1, 0.1, 1.0]).expand(4000, -1)
    mask = torch.tensor([True, True, False, False]).expand(4000, -1)
    dice = torch.Generator().manual_seed(0)
    drawn = in_play(Spy(), env).drawn(chances.log(), {"action_mask": mask}, dice)[0]
    orders, counts = np.unique(drawn, axis=0, return_counts=True)
    assert orders.tolist() == [[0, 1, 1], [1, 0, 0]] and 2900 < counts[0] < 3100


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        ("mine.py", "FILE.py:CLASS"),
        ("yours.py:Plain", "no file yours.py"),
        ("mine.py:Plane", "it has Plain, Blind"),
        ("mine.py:Asks", "asks for weather.*adjacency"),
        ("mine.py:Short", r"must return logits \(64, \d+\), value \(64,\)"),
    ],
)
def test_a_wrong_model_is_refused_by_name(model, cause):
    with pytest.raises(ValueError, match=cause):
        trained(model, "--steps 512")
    assert not list(Path().glob("*.safetensors*"))


def test_a_stored_model_opens_only_whole_and_in_its_own_class():
    Path("mine.py").write_text(MINE)
    sample = SAMPLES / "model-1.safetensors"
    policy = ModelPolicy.load(sample, "mine.py:Plain")
    assert policy.observation == "focus:1" and policy.module.layer.weight.shape == (4, 24)
    Path("damaged").write_bytes(sample.read_bytes()[:-1] + b"\0")
    for file, model, cause in [
        ("damaged", "Plain", "damaged"),
        (sample, "Blind", "96 numbers for layer.weight, but the class now has 4"),
        (SAMPLES / "policy-2.safetensors", "Plain", "Policy.load"),
    ]:
        with pytest.raises(ValueError, match=cause):
            ModelPolicy.load(file, f"mine.py:{model}")


def test_rocm_is_not_taken_for_cuda_and_learning_on_the_cpu_is_announced(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.version, "cuda", None)
    assert not train.ranks.has_cuda("auto")
    game, settings = netsiege.make_vec(device="cpu").games.game, train.settings.Settings(envs=2)
    with pytest.warns(UserWarning, match="the learner runs on the CPU"):
        assert train.trainee.training_env(game, settings, None).path == "host"
