"""The JAX baseline must play the engine's game, or a race against it would mean nothing."""

import runpy

import numpy as np
from common import ROOT

import netsiege

BASELINE = runpy.run_path(str(ROOT / "benches/jax_outbreak.py"))
#: They are just large enough for a tree of maxima that has two levels above the nodes.
NETWORKS = ["barabasi-albert:nodes=520,m=2", "gnp:nodes=520,p=0.008"]
#: Several actions in a step, and a list that is far shorter than a network.
GAME = {"task": "outbreak-1k-v1", "observation": "ranked:8", "actions_per_step": 2, "device": "cpu"}
SHORT = {"game_rules.max_steps": 20}
#: A return then counts the nodes that red holds at the end.
HELD = {"cleaned": 1, "taken": -1}


def test_its_episodes_are_distributed_as_the_engines():
    env = netsiege.make_vec(
        NETWORKS, num_envs=512, pool="fixed", overrides=SHORT, reward=HELD, **GAME
    )
    expected = env.evaluate("valid", seed=0, per_episode=True)
    game = BASELINE["Outbreak"](env, len(NETWORKS))
    outcomes = game.player(game.steps)(game.reset(env.num_envs, 0))[1]
    reward, ended, won = (
        np.array(outcomes[key]).reshape(game.steps, -1) for key in ("reward", "ended", "won")
    )
    in_first = ended.cumsum(0) - ended == 0
    found = {"returns": reward * in_first, "lengths": in_first, "won": won & in_first}
    for key, steps in found.items():
        ours, theirs = steps.sum(0), expected[key]
        error = np.sqrt((ours.var() + theirs.var()) / env.num_envs)
        assert abs(ours.mean() - theirs.mean()) <= 4 * error, key
    assert expected["lengths"].std() > 0
