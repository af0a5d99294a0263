"""Times each path from the engine to a learner, and checks that the paths give the same values.

    python benches/learners.py [--nodes 9000] [--envs 4096] [CASE ...]

It needs an NVIDIA GPU, PyTorch and JAX. Each figure is the median of three runs, timed to completion.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import torch

import netsiege

Figures = Iterator[dict[str, Any]]
Make = Callable[..., netsiege.VectorEnv]


def per_second(work: Callable[[int], Any], count: int) -> float:
    def run() -> float:
        start = time.perf_counter()
        for index in range(count):
            result = work(index)
        # JAX launches its work from another thread, which may not have got to it yet.
        if isinstance(result, tuple) and hasattr(result[0], "block_until_ready"):
            result[0].block_until_ready()
        torch.cuda.synchronize()
        return count / (time.perf_counter() - start)

    for index in range(20):
        work(index)
    return statistics.median(run() for _ in range(3))


def random_actions(env: Any, steps: int) -> torch.Tensor:
    return torch.randint(env.single_action_space.n, (steps, env.num_envs), dtype=torch.int32)


def actions_for(env: netsiege.VectorEnv, steps: int) -> list[Any]:
    """Each step's actions, in an array of the environment's own kind and on its device."""
    actions, observation = random_actions(env, steps), env.reset(seed=0)[0]
    if env.path != "cuda":
        return list(actions.numpy())
    if isinstance(observation, torch.Tensor):
        return list(actions.cuda())
    import jax

    return jax.device_put(list(actions.numpy()), observation.device)


def speed(env: netsiege.VectorEnv, steps: int) -> float:
    given = actions_for(env, steps)
    result = env.num_envs * per_second(lambda step: env.step(given[step]), steps)
    env.close()
    return result


def differences(network: str, steps: int) -> int:
    """Steps both paths alike. Before each step, the stream is given work that the actions wait for."""
    shared = netsiege.make_vec(
        network, num_envs=64, output="torch", copy=False, device="gpu", seed=0
    )
    plain = netsiege.make_vec(network, num_envs=64, device="cpu", seed=0)
    assert shared.path == "cuda", shared.path_reason
    actions = random_actions(plain, steps)
    on_device, load = actions.cuda(), torch.ones(1024, 1024, device="cuda")
    count = torch.zeros((), dtype=torch.int64, device="cuda")
    for step in range(steps):
        ours = shared.step(on_device[step] + (load @ load)[0, 0].long() - 1024)[:4]
        load @ load
        for tensor, array in zip(ours, plain.step(actions[step].numpy())[:4], strict=True):
            expected = torch.from_numpy(array).pin_memory().cuda(non_blocking=True)
            count += (tensor != expected).sum()
    return int(count)


def frameworks(make: Make, args: argparse.Namespace) -> Figures:
    yield {"cuda_in_place": speed(make(output="torch", copy=False), args.steps)}
    yield {"cuda_copied": speed(make(output="torch"), args.steps)}
    yield {"jax": speed(make(output="jax"), args.steps)}


def layouts(make: Make, args: argparse.Namespace) -> Figures:
    for layout in "bits", "focus:32":
        env = make(observation=layout, copy=False)
        yield {"observation": layout, "numpy": speed(env, args.steps)}


def host(make: Make, args: argparse.Namespace) -> Figures:
    yield {"numpy_copied": speed(make(), args.steps)}
    env = make(copy=False)
    size = env.reset()[0].nbytes
    source = torch.zeros(size, dtype=torch.uint8, device="cuda")
    pinned = source.cpu().pin_memory()
    yield {"pinned_bytes_per_second": size * per_second(lambda _: pinned.copy_(source), 100)}
    yield {"readback_bytes_per_second": size * per_second(lambda _: env.observe(), 100)}
    yield {"numpy": speed(env, args.steps)}


def batches(make: Make, args: argparse.Namespace) -> Figures:
    """Larger batches, and two halves of which one plays while the learner has the other."""
    for envs in 4 * args.envs, 16 * args.envs:
        env = make(output="torch", copy=False, num_envs=envs)
        yield {"envs": envs, "cuda_in_place": speed(env, args.steps)}
    halves = [make(output="torch", copy=False, num_envs=args.envs // 2) for _ in range(2)]
    given = [actions_for(env, args.steps) for env in halves]
    for env, actions in zip(halves, given, strict=True):
        env.send(actions[0])

    def step_both(step: int) -> None:
        for env, actions in zip(halves, given, strict=True):
            env.recv()
            env.send(actions[step])

    yield {"two_halves": args.envs * per_second(step_both, args.steps)}


def served(_: Make, args: argparse.Namespace) -> Figures:
    name = f"bench-{os.getpid()}"
    serve = ["serve", "--json", "--name", name, "--network", args.network, f"--envs={args.envs}"]
    with subprocess.Popen(
        [sys.executable, "-m", "netsiege", *serve], stdout=subprocess.PIPE
    ) as server:
        try:
            assert server.stdout and server.stdout.readline()
            yield {"ring": speed(netsiege.connect(name, copy=False), args.steps)}
            env = netsiege.connect(name, output="torch", copy=False)
            yield {"ring_cuda": speed(env, args.steps)}
        finally:
            server.kill()


def compared(_: Make, args: argparse.Namespace) -> Figures:
    steps = args.compared_steps
    yield {"steps_compared": steps, "differences": differences(args.network, steps)}


def main() -> None:
    cases = {each.__name__: each for each in (frameworks, layouts, host, batches, served, compared)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"any of {', '.join(cases)}")
    parser.add_argument("--nodes", type=int, default=9000)
    parser.add_argument("--envs", type=int, default=4096)
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--compared-steps", type=int, default=10_000)
    args = parser.parse_args()
    if set(args.cases) - set(cases):
        parser.error(f"the cases are {', '.join(cases)}")
    args.network = f"watts-strogatz:nodes={args.nodes},k=4,p=0.1,seed=1"
    # JAX would take most of the card's memory at once.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

    def make(num_envs: int = args.envs, **options: Any) -> netsiege.VectorEnv:
        return netsiege.make_vec(args.network, num_envs=num_envs, device="gpu", **options)

    for name in args.cases or cases:
        for figures in cases[name](make, args):
            print(json.dumps(figures), flush=True)


if __name__ == "__main__":
    main()
