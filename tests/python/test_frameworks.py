"""PyTorch and JAX output, through the host and through shared GPU memory."""

import numpy as np
import pytest
import torch
from common import BUSY, assert_same, host, random_actions

import netsiege


def as_array(env, values):
    """`values` in the environment's library, and where its own arrays are."""
    if env.games.conventions.output == "torch":
        return torch.tensor(values, device="cuda" if env.path == "cuda" else "cpu")
    import jax.numpy as jnp

    return jnp.asarray(values)


@pytest.mark.parametrize("output", ["torch", "jax"])
@pytest.mark.parametrize("observation", ["packed", "yt", "nodes", "focus:4", "bits"])
def test_every_output_has_numpys_values_even_after_closing(path, output, observation):
    options = {"overrides": BUSY, "observation": observation, "action_masks": True, "num_envs": 70}
    options |= {"autoreset_mode": "same_step", "reward_terms": True}
    env = netsiege.make_vec(output=output, device=path.device, **options)
    plain = netsiege.make_vec(device="cpu", **options)
    assert env.path == path.name, env.path_reason
    assert_same(env.reset(seed=3), plain.reset(seed=3))
    actions = random_actions(env, 26)
    kept = [env.step(as_array(env, each)) for each in actions]
    state = env.state()
    env.close()
    for each, (*arrays, info) in zip(actions, kept, strict=True):
        *expected, other = plain.step(each)
        assert_same(arrays, expected)
        for index in np.flatnonzero(other.get("_episode", [])):
            assert_same(info["final_obs"][index], other["final_obs"][index])
        same = [key for key in other if not key.startswith("final")]
        assert_same([info[key] for key in same], [other[key] for key in same])
    assert_same(state, plain.state())


@pytest.mark.parametrize("output", ["torch", "jax"])
def test_pairs_and_negative_actions_from_a_framework(path, output):
    env = netsiege.make_vec(num_envs=2, overrides=BUSY, output=output, device=path.device)
    env.step(as_array(env, [[netsiege.ActionKind.ISOLATE_NODE, 4], [0, 0]]))
    assert np.argwhere(env.state()["isolated"]).tolist() == [[0, 4]]
    with pytest.raises(ValueError, match="negative"):
        env.step(as_array(env, [0, -3]))
        env.synchronize()
    assert host(env.step(as_array(env, [0, 0]))[1]).shape == (2,)


def test_jax_may_donate_the_actions_that_it_has_given(path):
    import jax

    env = netsiege.make_vec(num_envs=70, output="jax", device=path.device, seed=1)
    plain = netsiege.make_vec(num_envs=70, device="cpu", seed=1)
    following = jax.jit(lambda actions: actions + 1, donate_argnums=0)
    actions = jax.numpy.zeros(70, "int32")
    for step in range(0, 6, 2):
        assert_same(env.step(actions)[:4], plain.step(np.full(70, step))[:4])
        env.send(actions := following(actions))
        actions = following(actions)
        assert_same(env.recv()[:4], plain.step(np.full(70, step + 1))[:4])


def strongest(observation, info):
    """The last action that the mask allows, in whichever library's arrays."""
    return (info["action_mask"] * 1).cumsum(-1).argmax(-1)


@pytest.mark.parametrize("output", ["torch", "jax"])
@pytest.mark.parametrize(
    "options",
    [
        {"red": "agent", "defenders": 3, "observation": "focus:2"},
        {"red": "valid", "defenders": 2, "action_format": "pairs"},
        {"side": "red", "defenders": 2},
        {"side": "red", "blue": strongest},
    ],
    ids=["both", "defenders", "red", "function"],
)
def test_every_seat_has_numpys_values(path, output, options):
    on_cuda = path.name == "cuda"
    options = options | {"num_envs": 70 if on_cuda else 4, "overrides": BUSY, "reward_terms": True}
    options |= {"autoreset_mode": "same_step"}
    env = netsiege.make_multi(output=output, device=path.device, **options)
    plain = netsiege.make_multi(device="cpu", **options)
    assert env.path == path.name, env.path_reason
    assert_same(env.reset(seed=3), plain.reset(seed=3))
    for step in range(14):
        actions = plain.policy_actions("valid")
        # Now and then, a side's actions come from the host.
        given = {side: as_array(env, own) for side, own in actions.items()}
        given |= {side: actions[side] for side in list(actions)[: step % 3]}
        (*arrays, info), (*expected, other) = env.step(given), plain.step(actions)
        assert_same(arrays, expected)
        same = [key for key in other if not key.startswith("final")]
        assert_same([info[key] for key in same], [other[key] for key in same])
        for side, finals in other.get("final_obs", {}).items():
            assert_same(host(info["final_obs"][side])[other["_episode"]], finals[other["_episode"]])
    assert_same(env.evaluate("valid", seed=0), plain.evaluate("valid", seed=0))


def test_tensors_in_place_outlive_the_environment(cuda):
    env = netsiege.make_vec(num_envs=100, output="torch", copy=False)
    first = env.reset()[0]
    second = env.step(torch.zeros(100, dtype=torch.int32, device="cuda"))[0]
    assert first.data_ptr() == second.data_ptr()
    before = second.cpu()
    env.close()
    del env
    assert_same(second, before)


@pytest.mark.parametrize(
    "observation", ["nodes", "packed", "bits:seen,attacked,present,entry,target,isolated"]
)
def test_pyg_graphs_follow_isolation_and_decoys(observation):
    calm = BUSY | {
        "game_rules.grace_period_length": 1
    }  # Blue does not act in a step that it loses.
    env = netsiege.make_vec(
        "ring:nodes=4", num_envs=2, overrides=calm, observation=observation, device="cpu"
    )
    seen, _, _, _, info = env.step(
        [[netsiege.ActionKind.ISOLATE_NODE, 0], [netsiege.ActionKind.PLACE_DECOY, 0]]
    )
    data = netsiege.pyg.Graphs(env)(seen, info)
    assert data.batch.tolist() == [0] * 6 + [1] * 6 and data.validate()
    edges = [(1, 2), (2, 3), (6, 10), (10, 7), (7, 8), (8, 9), (9, 6)]
    assert sorted(data.edge_index.T.tolist()) == sorted(
        [list(e[::way]) for e in edges for way in (1, -1)]
    )
    assert (~data.mask).nonzero().flatten().tolist() == [4, 5, 11]
    assert data.x[:, netsiege.NODE_FEATURES.index("isolated")].nonzero().tolist() == [[0]]


@pytest.mark.parametrize("observation", ["nodes", "packed"])
def test_pyg_graphs_hold_only_what_each_agent_knows(observation):
    game = {"num_envs": 2, "observation": observation, "entry": [0], "device": "cpu", "seed": 0}
    env = netsiege.make_multi("ring:nodes=6", red="agent", defenders=2, **game)
    env.set_starting_state(compromised=[0])
    seen, width = env.reset(), 6 + env.num_slots
    red, blue = (netsiege.pyg.Graphs(env, side)(*seen) for side in ("red", "blue"))
    assert red.mask.reshape(2, -1).nonzero()[:, 1].tolist() == [0, 1, 5] * 2
    assert {frozenset(ends) for ends in (red.edge_index.T % width).tolist()} == {
        frozenset({0, 1}),
        frozenset({0, 5}),
    }
    zones = env.state()["defender"][:, None] == np.arange(2)[:, None]
    assert_same(blue.mask.reshape(zones.shape), zones)
    assert blue.edge_index.shape[1] == 2 * 2 * 4 and blue.mask[blue.edge_index].all()
    for options, expected in ({"side": "red"}, red), ({"defenders": 2}, blue):
        alone = netsiege.make_vec("ring:nodes=6", **game, **options)
        alone.set_starting_state(compromised=[0])
        assert_same(netsiege.pyg.Graphs(alone)(*alone.reset()).to_dict(), expected.to_dict())
    with pytest.raises(ValueError, match="side"):
        netsiege.pyg.Graphs(env)


def test_a_graph_network_learns_from_the_edges():
    """The number of seen neighbours can be told only through `edge_index`."""
    from torch_geometric.nn import SAGEConv

    env = netsiege.make_vec(
        num_envs=64, overrides=BUSY, observation="nodes", output="torch", device="cpu"
    )
    torch.manual_seed(0)
    graphs, model = netsiege.pyg.Graphs(env), SAGEConv(9, 1)
    optimiser = torch.optim.Adam(model.parameters(), 0.03)
    for actions in random_actions(env, 300):
        observation, _, _, _, info = env.step(actions)
        data = graphs(observation, info)
        target = data.x[:, netsiege.NODE_FEATURES.index("seen_neighbours")]
        loss = (model(data.x[:, :9], data.edge_index)[:, 0] - target).square().mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    assert loss < 1e-3


def test_bench_times_single_steps_where_there_is_cuda(cli, path):
    device = path.device
    sweep = cli("bench --nodes 18 --envs 64 --steps 70 --output cuda,device,cuda --device", device)
    for point in sweep["points"]:
        if point["output"] == "cuda" and device == "cpu":
            assert "needs an NVIDIA GPU" in point["error"]
        else:
            assert point["steps_per_second"] > 0 == point["seconds"]["transfer"]
