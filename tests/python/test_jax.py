"""`netsiege.jax`: the game as pure functions. These run wherever JAX does, on the CPU or on CUDA."""

import pickle
import re
import runpy
import sys

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from common import BUSY, ROOT, assert_same, library, red_policy

import netsiege

KEY = jax.random.key(0)
GAMES = {
    "packed": {"overrides": BUSY, "action_masks": True, "reward_terms": True, "defenders": 2},
    "red": {"side": "red", "observation": "nodes", "max_episode_steps": 5, "flatten": True},
    "pool": {
        "network": "gnp:nodes=20..500,p=0.05,count=5",
        "overrides": BUSY | {"red.agent_attack.skill.value": "0.2..0.9"},
        "observation": "ranked:4",
        "actions_per_step": 3,
    },
}


@pytest.fixture(autouse=True)
def compiled_in_a_hurry():
    """On the CPU, optimising these programs would take far longer than running them."""
    jax.config.update("jax_disable_most_optimizations", jax.default_backend() == "cpu")
    yield
    jax.config.update("jax_disable_most_optimizations", False)


def played(env, key, actions):
    def step(state, action):
        observation, state, *rest = env.step(key, state, action, env.default_params)
        return state, (observation, state.info, *rest)

    observation, state = env.reset(key, env.default_params)
    return (observation, state.info), jax.lax.scan(step, state, actions)[1]


@pytest.mark.parametrize("game", GAMES.values(), ids=GAMES)
def test_nested_vmaps_of_a_scan_play_the_games_of_make_vec(game):
    env, seeds = netsiege.jax.make(**game), np.arange(35).reshape(5, 7) + 100
    batch = netsiege.make_vec(
        num_envs=35, autoreset_mode="same_step", pool="redraw", device="cpu", **game
    )
    shape = env.action_space().shape
    actions = np.random.default_rng(0).integers(env.num_actions, size=(5, 7, 26, *shape))
    many = jax.vmap(jax.vmap(lambda seed, own: played(env, jax.random.key(seed), own)))
    first, steps = jax.tree.map(
        lambda array: np.asarray(array).reshape(35, *array.shape[2:]), jax.jit(many)(seeds, actions)
    )
    assert_same(first, batch.reset(seed=seeds.ravel().tolist()))
    assert env.observation_space().shape == first[0].shape[1:]
    for t in range(26):
        observation, seen, reward, done, facts = jax.tree.map(lambda a, t=t: a[:, t], steps)
        *expected, info = batch.step(actions.reshape(35, 26, *shape)[:, t])
        assert_same([observation, reward, facts["terminated"], facts["truncated"]], expected)
        assert_same(
            [done, facts["won"], seen], [info["_won"], info["won"], {k: info[k] for k in seen}]
        )
        assert_same(facts.get("reward_terms", 0), info.get("reward_terms", 0))
        for at in np.flatnonzero(done):
            assert facts["episode_return"][at] == info["episode"]["r"][at]
            if "max_episode_steps" in game:
                assert_same(facts["final_obs"][at], info["final_obs"][at])
    assert steps[3].any(1).all()


def test_a_state_can_be_stepped_again_and_under_every_action():
    env = netsiege.jax.make(**GAMES["packed"] | {"defenders": 1})
    state = env.step(KEY, env.reset(jax.random.PRNGKey(2))[1], 0)[1]
    kept, actions = np.array(state.record), jnp.arange(env.num_actions)
    each = jax.vmap(env.step, (None, None, 0))(KEY, state, actions)
    copy, stored = pickle.loads(pickle.dumps((env, state)))
    for action in 5, 5, 20:
        again = copy.step(jax.random.key(action), stored, action)
        expected = jax.tree.map(lambda array, at=action: array[at], each)
        assert_same(
            [again[0], again[1].info, *again[2:]], [expected[0], expected[1].info, *expected[2:]]
        )
    assert_same(state.record, kept)
    assert len(np.unique(each[0], axis=0)) > 10
    isolated = env.step(KEY, state, jnp.array([netsiege.ActionKind.ISOLATE_NODE, 4]))[4]
    assert isolated["reward_terms"]["kind"] == netsiege.ActionKind.ISOLATE_NODE


def test_a_gradient_passes_a_step_by():
    env = netsiege.jax.make(observation="focus:2")
    state = env.reset(KEY)[1]

    def score(weights):
        return weights[0] * env.step(KEY, state, weights.argmax())[0].sum()

    assert jax.grad(score)(jnp.arange(3.0))[0] == env.step(KEY, state, 2)[0].sum() > 0


def test_what_a_pure_function_cannot_do_is_refused(tmp_path):
    for options, cause in [
        ({"num_envs": 4}, "jax.vmap"),
        ({"red": "agent"}, "both sides"),
        ({"red": red_policy(tmp_path / "red.safetensors"), "overrides": BUSY}, "trained policy"),
        ({"pool": "fixed"}, "redraw"),
    ]:
        with pytest.raises((TypeError, ValueError), match=cause):
            netsiege.jax.make(**options)
    env, other = (netsiege.jax.make(overrides={"game_rules.max_steps": n}) for n in (5, 6))
    state, keys = env.reset(KEY)[1], jax.random.split(KEY)
    for call, cause in [
        (lambda: other.step(KEY, state, 0), "not one from this game"),
        (lambda: env.step(KEY, state, 0, other.default_params), "default_params"),
        (lambda: env.step(KEY, state, jnp.zeros(3, int)), "shape"),
        (lambda: env.step(KEY, state, 0.5), "integers"),
        (lambda: env.reset(keys), "jax.vmap"),
        (lambda: env.step(KEY, jax.vmap(env.reset)(keys)[1], jnp.zeros(2, int)), "jax.vmap"),
    ]:
        with pytest.raises((TypeError, ValueError), match=cause):
            call()


def test_the_spaces_need_no_gymnax(monkeypatch):
    monkeypatch.setitem(sys.modules, "gymnax.environments.spaces", None)
    spaces = runpy.run_path(str(ROOT / "python/netsiege/jax/spaces.py"))
    assert set(spaces["Discrete"](3, (50,)).sample(KEY).tolist()) == {0, 1, 2}


def test_the_example_learns_with_each_seed(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", "pure_jax.py --envs 64 --updates 32".split())
    runpy.run_path(str(ROOT / "examples/pure_jax.py"))
    curves = re.findall(r"from (\S+) to (\S+)", capsys.readouterr().out)
    assert len(curves) == 2 and all(float(last) > float(first) + 0.5 for first, last in curves)


def test_rejax_learns_unchanged():
    rejax = library("rejax")
    env = netsiege.jax.make(observation="focus:2", overrides={"game_rules.max_steps": 50})
    sizes = {"total_timesteps": 32768, "eval_freq": 32768, "num_envs": 32, "num_steps": 32}
    ppo = rejax.PPO.create(
        env=env, num_epochs=2, learning_rate=3e-3, normalize_rewards=True, **sizes
    )
    _, (_, (before, after)) = jax.jit(ppo.train)(KEY)
    assert after.mean() > before.mean() + 20
