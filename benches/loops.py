"""Times a learner's whole loop: an MLP samples actions from `focus:32`, and the games take a step.

python benches/loops.py LOOP NETWORK DEVICE ENVS STEPS
"""

import itertools
import json
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from bench import Bench, Cases, Figures, median_speed, script

import netsiege

ENVS, STEPS, HIDDEN = 4096, 400, 128
GAME: dict[str, Any] = {"game_mode": "yt-default", "observation": "focus:32"}


def in_pytorch(form: str, network: str, device: str, envs: int, steps: int) -> Callable[[], Any]:
    import torch
    from torch import nn

    options: dict[str, Any] = {"autoreset_mode": "same_step", "output": "torch", "copy": False}
    env = netsiege.make_vec(network, num_envs=envs, device=device, **GAME, **options)
    first = env.reset(seed=0)[0]
    layers = nn.Linear(first.shape[1], HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, HIDDEN), nn.ReLU()
    policy = nn.Sequential(*layers, nn.Linear(HIDDEN, env.games.side.actions))
    policy.to(first.device, torch.bfloat16).requires_grad_(False)

    def step(observation: Any) -> Any:
        logits = policy(observation.bfloat16()).float()
        return env.step((logits - torch.empty_like(logits).exponential_().log_()).argmax(1))[0]

    def replay(observation: Any) -> Any:
        graph.replay()
        return observation

    step(first)
    if form == "graph":
        with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
            step(first)
    chosen = replay if form == "graph" else step

    def run() -> None:
        observation = first
        for _ in range(steps):
            observation = chosen(observation)
        env.synchronize()

    return run


def in_jax(network: str, device: str, envs: int, steps: int) -> Callable[[], Any]:
    import jax

    env, key = netsiege.jax.make(network, **GAME), jax.random.key(0)
    games = [jax.jit(jax.vmap(env.reset))(jax.random.split(key, envs))]
    sizes = games[0][0].shape[1], HIDDEN, HIDDEN, env.num_actions
    layers = [
        (
            jax.random.normal(key, shape, "bfloat16") / shape[0] ** 0.5,
            jax.numpy.zeros(shape[1], "bfloat16"),
        )
        for shape in itertools.pairwise(sizes)
    ]

    @partial(jax.jit, donate_argnums=1)
    def play(layers: list, games: tuple) -> tuple:
        def step(games: tuple, key: jax.Array) -> tuple:
            features = games[0].astype("bfloat16")
            for weight, bias in layers[:-1]:
                features = jax.nn.relu(features @ weight + bias)
            logits = (features @ layers[-1][0] + layers[-1][1]).astype("float32")
            results = jax.vmap(env.step, (None, 0, 0))(
                key, games[1], jax.random.categorical(key, logits)
            )
            return results[:2], results[2]

        return jax.lax.scan(step, games, jax.random.split(key, steps))

    return lambda: games.append(jax.block_until_ready(play(layers, games.pop()))[0])


LOOPS: dict[str, Callable[..., Callable[[], Any]]] = {
    "eager": partial(in_pytorch, "eager"),
    "graph": partial(in_pytorch, "graph"),
    "scan": in_jax,
}


def loops(bench: Bench) -> Cases:
    def in_a_process(name: str) -> Figures:
        game, sizes = (bench.small_world(9000), bench.device), (bench.size(ENVS), bench.size(STEPS))
        options = bench.jax_platform() | {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
        return script("loops.py", name, *game, *sizes, **options)[0]

    return {name: partial(in_a_process, name) for name in LOOPS}


if __name__ == "__main__":
    name, network, device, *words = sys.argv[1:]
    envs, steps = map(int, words)
    print(json.dumps(median_speed(LOOPS[name](network, device, envs, steps), envs, steps)))
