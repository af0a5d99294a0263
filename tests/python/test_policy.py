"""Neural policies in the engine: their numbers against PyTorch's, their files, and their rollouts."""

import json
import pickle

import numpy as np
import pytest
import safetensors.numpy
import torch
from common import BUSY, SAMPLES, assert_same, command, host, refusal
from torch import nn

import netsiege
from netsiege import Policy
from netsiege.train import Mlp, NodeShared
from netsiege.train.ppo import log_probs_of

SAMPLE = SAMPLES / "policy-1.safetensors"
#: The tolerance that docs/policies.md states.
CLOSE = {"rtol": 1e-4, "atol": 1e-4}


def make(observation="focus:5", device="cpu", **options):
    options = {"overrides": BUSY, "autoreset_mode": "same_step", "action_masks": True} | options
    return netsiege.make_vec(num_envs=70, observation=observation, device=device, seed=3, **options)


def sequential(env, *middle):
    """Widths that are no multiple of any tile's. It returns the network and a value head."""
    torch.manual_seed(0)
    inputs, actions = np.prod(env.single_observation_space.shape), env.single_action_space.n
    layers = [nn.Linear(inputs, 137), nn.Tanh(), nn.Linear(137, 45, bias=False), nn.ReLU()]
    network = nn.Sequential(nn.Flatten(), *layers, *middle, nn.Linear(45, actions))
    network[-1].weight.data *= 10
    return network, nn.Linear(45, 1)


def both_of(kind, env):
    """A policy, and PyTorch's function from observations to logits and values."""
    if kind == "sequential":
        network, value = sequential(env)
        policy = Policy.from_torch(network, env, value=value)
        return policy, lambda seen: (network(seen), value(network[:-1](seen))[:, 0])
    torch.manual_seed(0)
    network, actions = kind(env, (20, 33)), env.single_action_space.n
    for weights in network.policy_tensors():
        weights += 0.2 * torch.randn_like(weights)
    network.value_scale.fill_(3)
    return Policy.from_torch(network, env), lambda seen: (
        network(seen)[:, :actions],
        3 * network(seen)[:, actions],
    )


@torch.no_grad()
def check_against_pytorch(env, twin, kind):
    policy, assess = both_of(kind, env)
    for greedy in (False, True):
        env.reset(seed=5)
        steps = {key: host(array) for key, array in env.rollout(policy.greedy(greedy), 15).items()}
        flat = {key: torch.from_numpy(array).flatten(0, 1) for key, array in steps.items()}
        logits, values = assess(flat["observations"].float())
        np.testing.assert_allclose(policy.logits(flat["observations"]), logits, **CLOSE)
        np.testing.assert_allclose(flat["values"], values, **CLOSE)
        log_probs = logits.masked_fill(~flat["action_masks"], -torch.inf).log_softmax(1)
        played = log_probs.gather(1, flat["actions"].long()[:, None])[:, 0]
        np.testing.assert_allclose(flat["log_probs"], played, **CLOSE)
        if greedy:
            np.testing.assert_allclose(played, log_probs.amax(1), **CLOSE)
        else:
            chances = log_probs.exp()
            spread = (chances * (1 - chances)).sum(0).sqrt()
            counts = flat["actions"].bincount(minlength=logits.shape[1])
            assert ((counts - chances.sum(0)).abs() <= 4 * spread + 1).all()

        # Given the actions, the game is exact.
        observation, info = twin.reset(seed=5)
        for t, actions in enumerate(steps["actions"]):
            assert_same(
                [steps["observations"][t], steps["action_masks"][t]],
                [observation, info["action_mask"]],
            )
            observation, *outcome, info = twin.step(actions)
            assert_same([steps[key][t] for key in ("rewards", "terminated", "truncated")], outcome)
        assert steps["episode_lengths"].any()
        assert_same(env.observe()[0], observation)
        last = assess(torch.from_numpy(observation).float())[1]
        following = np.where(steps["terminated"], 0, [*steps["values"][1:], last])
        np.testing.assert_allclose(steps["next_values"], following, **CLOSE)


@pytest.mark.parametrize("observation", ["focus:5", "ranked:5", "packed"])
def test_the_engine_computes_what_pytorch_does(device, observation):
    env, twin = make(observation, device, output="torch"), make(observation)
    kinds = {"focus:5": ["sequential", NodeShared], "ranked:5": [NodeShared], "packed": [Mlp]}
    for kind in kinds[observation]:
        check_against_pytorch(env, twin, kind)


@pytest.mark.parametrize("observation", ["yt", "nodes"])
def test_the_other_observations_are_flattened(observation):
    check_against_pytorch(make(observation), make(observation), "sequential")


def test_weights_on_the_gpu_reach_the_engine_there(cuda):
    env = make(device=cuda, output="torch")
    network, value = (each.cuda() for each in sequential(env))
    for _ in range(3):
        value.bias.data += 1
        policy = Policy.from_torch(network, env, value=value)
        steps = env.rollout(policy, 4)
        assert env.path == "cuda" and policy.held.on_gpu is not None
        values = value(network[:-1](steps["observations"].flatten(0, 1))).detach()
        np.testing.assert_allclose(host(steps["values"]).ravel(), host(values)[:, 0], **CLOSE)


def plain_policy(env, seed):
    torch.manual_seed(seed)
    network = Mlp(env, (16,))
    network.weights.data += 0.3 * torch.randn_like(network.weights)
    return Policy.from_torch(network, env), network


@torch.no_grad()
@pytest.mark.parametrize(("side", "observation"), [("blue", "focus:3"), ("red", "packed")])
def test_one_policy_plays_all_defenders_and_another_plays_red(device, side, observation):
    if side == "red" and device != "cpu" and "llvmpipe" in make(device=device).device_name:
        pytest.skip("software Vulkan compiles slowly, and the other case has a policy on each side")
    game, other = {"defenders": 3, "zones": "shared"}, "red" if side == "blue" else "blue"
    policies = {
        each: plain_policy(make(observation, side=each, **game), 1) for each in (side, other)
    }
    (policy, network), opponent = policies[side], policies[other][0]
    env = make(observation, device, side=side, output="torch", **game, **{other: opponent})
    both = netsiege.make_multi(
        num_envs=70, red="agent", observation=observation, overrides=BUSY, device="cpu",
        red_observation=observation, autoreset_mode="same_step", seed=3, **game,
    )  # fmt: skip
    env.reset(seed=5)
    steps = {key: host(array) for key, array in env.rollout(policy, 4).items()}
    axes = steps["actions"].ndim
    assert steps["actions"].shape == (4, 70, 3)[:axes] and (axes == 3) == (side == "blue")
    flat = {
        key: torch.from_numpy(steps[key]).flatten(0, axes - 1)
        for key in steps
        if steps[key].ndim >= axes
    }
    scores = network(flat["observations"])
    logits = scores[:, : network.sizes[1]].masked_fill(~flat["action_masks"], -torch.inf)
    played = logits.log_softmax(1).gather(1, flat["actions"].long()[:, None])[:, 0]
    np.testing.assert_allclose(flat["log_probs"], played, **CLOSE)
    np.testing.assert_allclose(flat["values"], scores[:, network.sizes[1]], **CLOSE)
    if side == "blue":
        # They all see the same, so only their own draws can part them.
        assert (steps["actions"][..., 0] != steps["actions"][..., 1]).mean() > 0.3

    # Python plays both sides, and asks the policies on the CPU for each step's actions.
    seen, _ = both.reset(seed=5)

    def step(opponent):
        given = both.policy_actions({side: policy, other: opponent})
        seen, rewards, *_ = both.step(given)
        return given[side].squeeze(), seen[side].squeeze(), rewards[side][:, 0]

    seen = seen[side].squeeze()
    for t in range(4):
        assert_same(steps["observations"][t], seen)
        actions, seen, rewards = step(opponent)
        assert_same([steps["actions"][t], steps["rewards"][t]], [actions, rewards])

    # Single steps have the opponent too, and it can be replaced between them.
    opponent = plain_policy(make(observation, side=other, **game), 2)[0]
    env.set_opponent(opponent)
    for _ in range(4):
        actions, *expected = step(opponent)
        assert_same(env.step(actions)[:2], expected)


@torch.no_grad()
@pytest.mark.parametrize("observation", ["focus:4", "focus:17"])
def test_one_pass_draws_several_actions_and_at_most_one_for_a_node(device, observation):
    # In the short list, the allowed actions sometimes run out. A GPU's lanes share out the long one.
    game = {"actions_per_step": 8}
    env, twin = make(observation, device, **game), make(observation, **game)
    # A policy that was made for one action a step plays any number.
    policy, assess = both_of(NodeShared, make(observation))
    actions = NodeShared(twin).actions
    places = torch.arange(-actions.places * actions.kinds, 0) // actions.kinds
    places = torch.cat([torch.arange(actions.total - len(places)), places])
    for greedy in (False, True):
        env.reset(seed=5), twin.reset(seed=5)
        steps = env.rollout(policy.greedy(greedy), 6)
        assert steps["actions"].shape == (6, 70, 8) and steps["next_values"].shape == (6, 70)
        flat = {key: torch.from_numpy(array).flatten(0, 1) for key, array in steps.items()}
        logits, values = assess(flat["observations"])
        left, joint, previous = flat["action_masks"].clone(), torch.zeros(6 * 70), None
        for action in flat["actions"].long().T:
            has_choice, rows = left.any(1), torch.arange(len(left))
            assert left[rows, action][has_choice].all()
            assert has_choice.all() or (action == previous)[~has_choice].all()
            log_probs = logits.masked_fill(~left, -1e9).log_softmax(1)[has_choice]
            played = log_probs.gather(1, action[has_choice, None])[:, 0]
            chances = log_probs.exp()
            if greedy:
                np.testing.assert_allclose(played, log_probs.amax(1), **CLOSE)
            else:
                counts = action[has_choice].bincount(minlength=logits.shape[1])
                spread = (chances * (1 - chances)).sum(0).sqrt()
                assert ((counts - chances.sum(0)).abs() <= 4 * spread + 1).all()
            joint[has_choice] += played
            left, previous = left & (places != places[action, None]), action
        assert has_choice.all() == (observation == "focus:17")
        np.testing.assert_allclose(flat["log_probs"], joint, rtol=1e-4, atol=1e-3)
        np.testing.assert_allclose(flat["values"], values, **CLOSE)
        masked = logits.masked_fill(~flat["action_masks"], -1e9)
        found = log_probs_of(masked, flat["actions"], actions)[0]
        np.testing.assert_allclose(found, joint, **CLOSE)
        assert_same([twin.step(actions)[1] for actions in steps["actions"]], list(steps["rewards"]))


def test_a_policy_plays_only_its_own_side():
    red = plain_policy(make("focus:4", side="red"), 0)[0]
    with pytest.raises(ValueError, match="made for red, so it can't play blue"):
        make("focus:4").evaluate(red)
    with pytest.raises(ValueError, match="made for blue, so it can't play red"):
        make("focus:4", red=SAMPLE)
    with pytest.raises(ValueError, match="made with a trained one"):
        make("focus:4").set_opponent(red)
    with pytest.raises(ValueError, match=r"red's observation focus:5 .* red's observation focus:4"):
        make(red=red).set_opponent(plain_policy(make(side="red"), 0)[0])
    with pytest.raises(ValueError, match="wholly in the engine"):
        make("focus:4", side="red", blue=lambda *_: np.zeros(70, int)).rollout(red, 1)


def test_jax_gets_the_same_rollout():
    envs = [make(device="auto", output=output) for output in ("numpy", "jax")]
    policy = both_of("sequential", envs[0])[0]
    assert_same(*([env.rollout(policy, 3) for _ in range(2)] for env in envs))


def test_samples_depend_on_the_game_and_not_on_the_calls():
    env = make()
    policy = both_of("sequential", env)[0]
    whole = env.rollout(policy, 20)["actions"]
    env.reset(seed=3)
    assert_same(np.concatenate([env.rollout(policy, n)["actions"] for n in (7, 13)]), whole)
    assert_same(make(first_env=30).rollout(policy, 20)["actions"][:, :40], whole[:, 30:])
    env.reset(seed=4)
    assert (env.rollout(policy, 20)["actions"] != whole).mean() > 0.5
    each = env.evaluate(policy, 2, seed=1, per_episode=True)
    assert each["returns"].mean() == pytest.approx(env.evaluate(policy, 2, seed=1)["mean_return"])


def test_a_policy_survives_its_file_and_pickling(tmp_path):
    env = make()
    seen, paths = env.reset()[0], [tmp_path / "a.safetensors", tmp_path / "b.safetensors"]
    for kind in ("sequential", NodeShared):
        policy = both_of(kind, env)[0]
        policy.save(paths[0])
        pickle.loads(pickle.dumps(Policy.load(paths[0]))).save(paths[1])
        assert paths[0].read_bytes() == paths[1].read_bytes()
        assert_same(Policy.load(paths[1]).logits(seen[0]), policy.logits(seen[:1])[0])
        greedy = env.evaluate(policy.greedy(), seed=1)
        policy.greedy().save(paths[1])
        assert env.evaluate(paths[1], seed=1) == greedy
        assert (
            env.evaluate(f"{paths[0]}:greedy", seed=1) == greedy != env.evaluate(paths[0], seed=1)
        )


def test_the_sample_file_means_what_the_docs_say():
    tensors, policy = safetensors.numpy.load_file(SAMPLE), Policy.load(SAMPLE)
    seen = np.random.default_rng(0).random((3, 60), np.float32)
    hidden = np.maximum(seen @ tensors["hidden.0.weight"].T + tensors["hidden.0.bias"], 0)
    logits = hidden @ tensors["logits.weight"].T + tensors["logits.bias"]
    np.testing.assert_allclose(policy.logits(seen), logits, **CLOSE)
    assert (policy.observation, policy.action_masks) == ("focus:4", False)


def test_the_command_plays_a_file_on_any_network_and_refuses_a_misfit():
    game = "--network watts-strogatz:nodes=60 --device cpu --envs 16 --episodes 1 --seed 2"
    ran = command("run --policy", SAMPLE, "--policy random", game)["policies"]
    env = netsiege.make_vec(
        "watts-strogatz:nodes=60", num_envs=16, observation="focus:4", device="cpu", seed=2
    )
    assert ran[0]["policy"] == str(SAMPLE) and ran[0]["mean_return"] > ran[1]["mean_return"]
    assert ran[0]["mean_return"] == env.evaluate(SAMPLE, seed=2)["mean_return"]
    refused = refusal("run --policy", SAMPLE, "--observation focus:6", game)
    assert "[60]" in refused and "[84]" in refused


def test_evaluate_and_view_show_a_policy_its_own_layout(tmp_path):
    own, other = make("ranked:5"), make("focus:8")
    policy, pages = both_of(Mlp, own)[0], []
    for env in own, other:
        env.set_red_skill(np.linspace(0, 1, env.num_envs))
        pages.append(netsiege.view(env, policy, tmp_path / "replay.html").read_text())
    results = [[env.evaluate(policy) for _ in range(2)] for env in (own, other)]
    assert results[0] == results[1] and results[0][0] != results[0][1] and pages[0] == pages[1]
    with pytest.raises(ValueError, match="made for the observation ranked:5"):
        other.rollout(policy, 1)


def test_a_game_with_other_actions_or_no_masks_is_refused():
    swapped = {"blue.action_set.reduce_vulnerability": False, "blue.action_set.restore_node": True}
    with pytest.raises(ValueError, match=r"made for .* 9 .*reduce_vul.* has .* 9 .*restore_node"):
        make("focus:4", overrides=swapped).evaluate(SAMPLE)
    with pytest.raises(ValueError, match="action_masks"):
        make(action_masks=False).rollout(both_of("sequential", make())[0], 1)
    for steps in (0, -1, 10**30):
        with pytest.raises(ValueError, match="from 1 to 4096"):
            make("focus:4", overrides={}).rollout(SAMPLE, steps)
    with pytest.raises(ValueError, match=r"not one of .* policy file"):
        make().evaluate("claen")


def test_damaged_files_are_refused_with_the_cause(tmp_path):
    path, tensors = tmp_path / "bad.safetensors", safetensors.numpy.load_file(SAMPLE)
    with safetensors.safe_open(SAMPLE, "numpy") as file:
        about = file.metadata()
    design, bias = json.loads(about["design"]), tensors["logits.bias"]
    huge = {"kind": "mlp", "hidden": [{"width": 2**60, "activation": "relu"}]}
    nodes = {"architecture": {"kind": "nodes", "width": 8, "hidden": []}}
    nodes["game"] = design["game"] | {"observation": "focus:0", "shape": [12]}
    for changed, said, cause in [
        ({}, {"version": "3"}, "later netsiege"),
        ({}, {"format": "pt"}, "some other safetensors"),
        ({}, {"design": json.dumps(design | {"architecture": huge})}, "16384 wide"),
        ({}, {"design": json.dumps(design | nodes)}, "needs the observation focus:K"),
        ({"logits.bias": bias[1:]}, {}, r"logits.bias must be F32 \[9\], but is F32 \[8\]"),
        ({"logits.bias": bias * np.nan}, {}, "logits.bias holds NaN"),
        ({"extra": bias}, {}, "no use for"),
    ]:
        safetensors.numpy.save_file(tensors | changed, path, about | said)
        with pytest.raises(ValueError, match=f"bad.safetensors: .*{cause}"):
            Policy.load(path)
    for length in (0, 7, 100, -1):
        path.write_bytes(SAMPLE.read_bytes()[:length])
        with pytest.raises(ValueError, match="not a whole policy"):
            Policy.load(path)
    torch.save({}, path)
    with pytest.raises(ValueError, match="from_torch"):
        Policy.load(path)


def test_a_file_with_any_flipped_bit_is_refused(tmp_path):
    path, env = tmp_path / "flipped.safetensors", make("focus:1")
    Policy.from_torch(nn.Linear(24, env.single_action_space.n), env).save(path)
    whole = path.read_bytes()
    for at, byte in enumerate(whole):
        path.write_bytes(whole[:at] + bytes([byte ^ 1 << at % 8]) + whole[at + 1 :])
        with pytest.raises(ValueError, match=r"flipped\.safetensors"):
            Policy.load(path)


def test_weights_that_could_overflow_are_refused():
    env = make()
    network = nn.Sequential(nn.Linear(72, 8), nn.ReLU(), nn.Linear(8, env.single_action_space.n))
    network[0].weight.data *= 1e30
    assert np.isfinite(Policy.from_torch(network, env).logits(np.ones(72))).all()
    network[2].weight.data *= 1e30
    with pytest.raises(ValueError, match="could overflow"):
        Policy.from_torch(network, env)


def test_the_lowest_logits_are_still_above_forbidden_actions(device):
    env = make(device=device)
    layer = nn.Linear(72, env.single_action_space.n)
    layer.weight.data.zero_()
    # Each action is far worse than the one before, but the first is the worst of all.
    layer.bias.data = torch.linspace(-1e31, -3e38, len(layer.bias))
    layer.bias.data[0] = torch.finfo().min
    for greedy in (False, True):
        steps = env.rollout(Policy.from_torch(layer, env).greedy(greedy), 6)
        later = steps["action_masks"][..., 1:]
        assert not later[..., 0].all()
        assert_same(steps["actions"], np.where(later.any(-1), later.argmax(-1) + 1, 0))
        assert not steps["log_probs"].any()
