"""A step under `torch.compile`, and in a CUDA graph."""

import numpy as np
import pytest
import torch
from common import BUSY, assert_same, red_policy

import netsiege

GAME = {"overrides": BUSY, "observation": "focus:3", "action_masks": True, "num_envs": 70}
GAME |= {"autoreset_mode": "same_step", "seed": 1}


def two_steps(env, info):
    """The first step's results are not used, and the second's actions don't depend on them."""
    actions = info["action_mask"].cumsum(1).argmax(1)
    env.step(actions)
    observation, reward, terminated, _, info = env.step(actions // 2)
    return (observation * 2, reward, terminated, info["episode"]["r"]), info


@pytest.mark.parametrize("mode", ["default", "reduce-overhead"])
def test_a_compiled_function_plays_every_step_in_one_graph(path, mode):
    if path.name == "host" and mode != "default":
        pytest.skip("only CUDA has graphs")
    # Generating code for the CPU takes long, and the tracing before it is the same.
    how = {"mode": mode} if path.name == "cuda" else {"backend": "aot_eager"}
    env = netsiege.make_vec(output="torch", device=path.device, **GAME)
    plain = netsiege.make_vec(output="torch", device="cpu", **GAME)
    compiled = torch.compile(two_steps, fullgraph=True, **how)
    mask, info = env.reset()[1]["action_mask"].contiguous(), plain.reset()[1]
    for _ in range(8):
        (ours, seen), (theirs, info) = compiled(env, {"action_mask": mask}), two_steps(plain, info)
        assert_same(ours, theirs)
        ended, mask = info["_won"].numpy(), seen["action_mask"].clone().contiguous()
        assert_same(seen["final_obs"].cpu()[ended], info["final_obs"][ended])
    assert_same(env.state(), plain.state())


@pytest.mark.parametrize("copy", [False, True])
def test_a_captured_step_follows_seeds_and_settings(cuda, copy, tmp_path):
    game = GAME | {"network": "ring:nodes=20..40,count=3", "pool": "redraw"}
    game |= {"red": red_policy(tmp_path / "red.safetensors")} if copy else {}
    env = netsiege.make_vec(output="torch", device=cuda, copy=copy, **game)
    # A neural opponent may round otherwise on the CPU.
    plain = netsiege.make_vec(device=cuda if copy else "cpu", **game)
    for each in env, plain:
        each.set_starting_state(compromised=[1])
    actions, graph = torch.zeros(70, dtype=torch.int64, device="cuda"), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        results = env.step(actions)
        with pytest.raises(RuntimeError, match="captur"):
            env.reset()
    changes = [
        lambda env: env.reset(seed=5),
        lambda env: env.set_red_skill(0.9),
        lambda env: env.set_graph_weights([0, 0, 1]),
        lambda env: env.evaluate("clean", seed=0),
        lambda env: env.set_starting_state(compromised=[2, 7]),
        lambda env: env.step(np.ones(70, int)),
    ]
    for change in changes:
        change(env), change(plain)
        for step in range(14):
            actions.fill_(step)
            graph.replay()
            assert_same(results[:4], plain.step(np.full(70, step))[:4])
    assert_same(env.state(), plain.state())


def test_a_graph_plays_on_after_its_environment_is_closed(cuda):
    env = netsiege.make_vec(output="torch", device=cuda, **GAME)
    plain = netsiege.make_vec(device="cpu", **GAME)
    actions, graph = torch.zeros(70, dtype=torch.int32, device="cuda"), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        results = env.step(actions)
    env.close()
    # This would take over whatever memory had been freed.
    other = netsiege.make_vec(output="torch", device=cuda, **GAME | {"seed": 2})
    for _ in range(14):
        other.step(actions + 1)
        graph.replay()
        assert_same(results[:4], plain.step(np.zeros(70, int))[:4])


def test_a_captured_opponent_in_python_sees_each_replay(cuda):
    def red(observation, info):
        return (info["action_mask"] * 1).cumsum(-1).argmax(-1)

    env = netsiege.make_vec(output="torch", device=cuda, red=red, **GAME)
    plain = netsiege.make_vec(device="cpu", red=red, **GAME)
    actions, graph = torch.zeros(70, dtype=torch.int32, device="cuda"), torch.cuda.CUDAGraph()
    env.step(actions), plain.step(np.zeros(70, int))
    with torch.cuda.graph(graph):
        results = env.step(actions)
    for _ in range(14):
        graph.replay()
        assert_same(results[:4], plain.step(np.zeros(70, int))[:4])
    assert_same(env.action_masks(), plain.action_masks())


def test_steps_on_other_streams_stay_in_order(cuda):
    env = netsiege.make_vec(output="torch", device=cuda, **GAME)
    plain, kept = netsiege.make_vec(device="cpu", **GAME), []
    for step in range(12):
        with torch.cuda.stream(torch.cuda.Stream()):
            torch.cuda._sleep(2_000_000 * (step % 2))
            kept.append(env.step(torch.full((70,), step, device="cuda"))[:4])
    torch.cuda.synchronize()
    assert_same(kept, [plain.step(np.full(70, step))[:4] for step in range(12)])
