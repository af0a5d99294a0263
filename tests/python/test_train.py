"""The trainer, run as its users run it, and the example of a custom learner."""

import json
import os
import pickle
import subprocess
import sys

import pytest
import torch
from common import ROOT, assert_same, library, run, words
from training import SMALL, curve, in_an_empty_folder, trained  # noqa: F401

import netsiege
from netsiege import train
from netsiege.train import checkpoint, ppo
from netsiege.train.networks import Actions


def beats_random(result):
    random = result["built_ins"]["random"]
    gain = result["mean_return"] - random["mean_return"]
    return gain > 2 * (result["return_interval"] + random["return_interval"])


@pytest.mark.parametrize(
    "options",
    [
        "",
        "--architecture nodes --action-masks --pool redraw --network gnp:nodes=10..20,p=0.3,count=9",
    ],
)
def test_it_learns_and_saves_the_policy_that_it_reports(options, capsys):
    result = trained("--steps 40960 --seed 3 --learning-rate 0.01 --logdir curves", options)
    assert json.loads(capsys.readouterr().out) == result
    assert result["steps"] == 40960 and beats_random(result)
    assert result["steps_per_second"] == pytest.approx(40960 / result["seconds"])
    assert curve("curves", "entropy")[-1].step == curve("curves", "return")[-1].step == 40960

    env = netsiege.make_vec(num_envs=64, device="cpu", config="blue.safetensors")
    played = env.evaluate("blue.safetensors", 8, seed=3 + 1001)
    assert played["mean_return"] == result["mean_return"]


def test_red_learns_against_a_built_in_and_then_is_blues_opponent():
    brief = "--steps 10240 --learning-rate 0.01 --set game_rules.max_steps=6"
    result = trained("--side red --blue random --reward taken=-1", brief)
    assert beats_random(result) and list(result["built_ins"]) == ["random", "valid"]
    assert netsiege.Policy.load("red.safetensors").side == "red"
    result = trained("--red red.safetensors --defenders 2 --reward wasted=-1", brief)
    assert beats_random(result)
    with pytest.raises(ValueError, match=r"red\.safetensors"):
        trained("--red red.safetensors:greedy --out red.safetensors")


def test_self_play_meets_a_growing_pool_and_resumes_with_it(monkeypatch):
    met, set_opponent = [], netsiege.VectorEnv.set_opponent

    def watched(env, policy):
        met.append((env.side, policy))
        set_opponent(env, policy)

    monkeypatch.setattr(netsiege.VectorEnv, "set_opponent", watched)
    result = trained("--self-play --steps 12288 --logdir curves --set game_rules.max_steps=8")
    assert result["rival"] == "blue.red.safetensors" and curve("curves", "rival/return")
    assert all(side != policy.side for side, policy in met)
    reds = [pickle.dumps(policy) for side, policy in met if side == "blue"]
    # It meets new reds, and goes back to earlier ones.
    assert 4 < len(set(reds)) < len(reds)
    paths = "blue.safetensors", "blue.red.safetensors"
    before = [checkpoint.read(path).past for path in paths]
    assert [len(past) for past in before] == [12, 12]
    trained("--steps 13312 --resume")
    assert_same([checkpoint.read(path).past[:-1] for path in paths], before)


def test_in_a_task_blue_first_copies_contain_and_is_paid_for_wins_alone():
    game = "--task outbreak-100-v1 --network barabasi-albert:nodes=20 --set max_steps=12"
    result = trained(game, "--observation ranked:4 --architecture nodes --imitate 1 --steps 16000")
    assert result["config"]["reward"] == {"won": 1, "lost": -1}
    env = netsiege.make_vec(config="blue.safetensors", num_envs=200, device="cpu", seed=5)
    for _ in range(4):
        env.step(env.policy_actions("contain"))
    copied = env.policy_actions("blue.safetensors:greedy") == env.policy_actions("contain")
    assert copied.mean() > 0.6
    result = trained(game, "--reward step=1 --defenders 2 --steps 2000 --overwrite")
    assert result["config"]["reward"] == {"step": 1}
    assert result["training"]["settings"]["imitate"] > 0


@pytest.mark.parametrize("architecture", ["mlp", "nodes"])
def test_the_temperature_divides_the_saved_logits_and_changes_nothing_else(architecture):
    env = netsiege.make_vec(observation="focus:4", num_envs=3, device="cpu")
    seen, found = env.reset(seed=0)[0], []
    for temperature in 1, 0.25:
        trained(
            "--overwrite --steps 1024 --architecture", architecture, "--temperature", temperature
        )
        env.reset(seed=0)
        values = env.rollout("blue.safetensors", 1)["values"]
        found.append([netsiege.Policy.load("blue.safetensors").logits(seen) * temperature, values])
    assert_same(*found)


def test_the_table_compares_it_with_the_built_ins(capsys):
    train.main(words(SMALL, "--observation packed --seconds 0.01"))
    printed = capsys.readouterr()
    assert printed.err.startswith("100% ") and "steps/s" in printed.err
    lines = printed.out.splitlines()
    assert [line.split()[0] for line in lines[4:8]] == ["trained", "random", "clean", "guard"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--out nowhere/blue.safetensors", "nowhere"),
        ("--network ring.txt --out ring.txt", "ring.txt"),
        ("--architecture nodes --observation yt", "needs focus:K"),
        ("--set game_rules.max_step=3", "max_steps"),
        ("--envs 1e11", "lower --envs"),
        ("--envs 20000 --horizon 4096 --hidden 16384 --minibatches 1", "enough for"),
    ],
)
def test_a_mistake_is_refused_before_training(options, cause, tmp_path, monkeypatch, capsys):
    (tmp_path / "ring.txt").write_text("0 1\n1 2\n2 0\n")
    monkeypatch.setattr(sys, "argv", words("train", SMALL, "--steps 1", options))
    assert train.run.command() == 2
    assert cause in capsys.readouterr().err
    assert os.listdir() == ["ring.txt"]


def test_two_ranks_play_their_own_games_and_keep_the_same_weights(path, tmp_path):
    (tmp_path / "rank.py").write_text("""
import os, torch
from netsiege.train import run
learn = run.learn
def watched(trainees, *rest):
    began = learn(trainees, *rest)
    env, learner = trainees[0].env, trainees[0].learner
    torch.save([learner.network.weights.data.cpu(), env.observe()[0].cpu()], os.environ["RANK"])
    return began
run.learn = watched
run.main()
""")
    launcher = "-m torch.distributed.run --standalone --local-addr 127.0.0.1 --nproc-per-node 2"
    options = f"{SMALL} --device {path.device} --steps 61440 --learning-rate 0.01 --json"
    result = json.loads(run(sys.executable, launcher, "rank.py", options).stdout)
    assert (result["ranks"], result["steps"]) == (2, 61440) and beats_random(result)
    assert checkpoint.read("blue.safetensors").learner["count"] == 2 * 60
    weights, observations = zip(torch.load("0"), torch.load("1"), strict=True)
    assert torch.equal(*weights) and not torch.equal(*observations)


@pytest.mark.parametrize(("last_value", "at_the_end"), [(0.0, -2), (2.0, -1)], ids=["won", "cut"])
def test_advantages_stop_at_an_episodes_end(last_value, at_the_end):
    steps = {
        "rewards": [1.0, 2.0, 4.0],
        "values": [1.0, 4.0, 2.0],
        "next_values": [4.0, last_value, 8.0],
        "episode_lengths": [0, 7, 0],
    }
    steps = {key: torch.tensor(each)[:, None] for key, each in steps.items()}
    advantages = ppo.advantages_of(steps, 0.5, 0.5)[:, 0].tolist()
    assert advantages == [2 + 0.25 * at_the_end, at_the_end, 6]


@pytest.mark.parametrize(("observation", "width"), [("ranked:32", 32), ("focus:5", 16)])
def test_the_fused_layers_are_those_of_the_network(with_triton, observation, width, monkeypatch):
    from netsiege.train import fused_nodes

    monkeypatch.setattr(fused_nodes, "_WARPS", 2)
    game = {"observation": observation, "seed": 0}
    env = netsiege.make_vec(num_envs=16, output="torch", device="cpu", **game)
    torch.manual_seed(0)
    network = train.NodeShared(env, (20,), width)
    for weights, bias in network.layers(torch.float32).values():
        weights.data += 0.1 * torch.randn_like(weights) * (weights != 0)
        bias.data += 0.1 * torch.randn_like(bias)
    # Every device gets the CPU's draws, since how many codes rounding moves depends on them.
    network, seen = network.to(with_triton), env.reset(seed=0)[0].to(with_triton)
    ours, plain = fused_nodes.scores(network, seen), network(seen)
    slopes = torch.randn(plain.shape).to(with_triton)
    gradients = (torch.autograd.grad(each, network.weights, slopes)[0] for each in (ours, plain))
    assert fused_nodes.suits(network) and (ours - plain).norm() < 2e-3 * plain.norm()
    # Rounding to 16 bits moves a few codes across 0, or makes another node's the largest.
    for found, expected in zip(*(each.split(network._lengths) for each in gradients), strict=True):
        assert (found - expected).norm() < 0.05 * expected.norm()


def test_the_fused_gradient_is_that_of_the_loss(with_triton):
    from netsiege.train import fused

    torch.manual_seed(0)
    with torch.device(with_triton):
        scores, bonus = torch.randn(150, 24, requires_grad=True), torch.tensor(0.3)
        batch = {key: torch.randn(150) for key in ("advantages", "targets")}
        batch |= {"actions": torch.randint(17, (150,)).int(), "log_probs": torch.randn(150) - 3}
        masks = (torch.rand(150, 32) < 0.7).scatter(1, batch["actions"][:, None].long(), True)
        # Three draws. In some rows, only two actions are allowed, so the second is repeated.
        draws = torch.rand(150, 17).argsort(1)[:, :3].int()
        draws[:20, 2] = draws[:20, 1]
        allowed = (masks[:, :17] & (torch.arange(150) >= 20)[:, None]).scatter(
            1, draws.long(), True
        )
        several = {"actions": draws, "action_masks": allowed, "log_probs": batch["log_probs"] - 3}
        # Each draw is from another of five places, which have three actions each.
        apart = 2 + 3 * torch.rand(150, 5).argsort(1)[:, :3] + torch.randint(3, (150, 3))
        apart[::2, 1] = 0
    settings = train.settings.Settings(value_weight=0.3)
    for given, actions in [
        (batch, Actions(17)),
        (batch | {"action_masks": masks[:, :17]}, Actions(17)),
        (batch | several, Actions(17)),
        (batch | {"actions": apart.int(), "log_probs": several["log_probs"]}, Actions(17, 5, 3)),
    ]:
        results = (loss(scores, given, actions, settings, bonus) for loss in (fused.loss, ppo.loss))
        both = [(torch.autograd.grad(summed, scores), entropy) for summed, entropy in results]
        torch.testing.assert_close(*both, rtol=1e-4, atol=1e-5)


def test_the_trainer_goes_on_without_a_c_compiler(cuda, tmp_path):
    broken = os.environ | {"CC": "false", "TRITON_CACHE_DIR": str(tmp_path / "triton")}
    ran = run(sys.executable, "-m netsiege.train --steps 1e6 --device", cuda, env=broken)
    assert "without Triton" in ran.stderr and "Saved blue.safetensors" in ran.stdout


def test_an_update_goes_on_where_triton_cannot_compile(monkeypatch):
    library("triton")
    from netsiege.train import fused, speed

    def fail(*_):
        raise subprocess.CalledProcessError(1, "gcc")

    monkeypatch.setattr(fused, "loss", fail)
    env = netsiege.make_vec(num_envs=4, observation="focus:4", output="torch", device="cpu")
    learner = ppo.Learner(train.Mlp(env), train.settings.Settings())
    steps = env.rollout(netsiege.Policy.from_torch(learner.network, env), 4)
    with pytest.warns(UserWarning, match="Python's headers"):
        speed.try_triton(learner, steps)
    assert learner.loss is ppo.loss and learner.count == 8


def test_the_example_learner_beats_random_blue():
    options = "--device cpu --envs 64 --updates 30"
    printed = run(sys.executable, ROOT / "examples/ppo.py", options).stdout
    ours, _, random = ([float(x) for x in line.split()[1::2]] for line in printed.splitlines())
    assert ours[0] - ours[1] > random[0] + random[1]
