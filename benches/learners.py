"""Times each path from the engine to a learner. Each runs in a process of its own:

python benches/learners.py PATH NETWORK DEVICE ENVS STEPS
"""

import json
import os
import subprocess
import sys
from functools import partial
from typing import Any

from bench import Bench, Cases, Figures, median_speed, script

ENVS, STEPS = 4096, 400
TORCH = {"output": "torch", "copy": False}
#: The keywords of each path, and its environments.
PATHS: dict[str, tuple[dict[str, Any], int]] = {
    "torch": (TORCH, ENVS),
    "torch-focus": (TORCH | {"observation": "focus:32"}, ENVS),
    "torch-copied": ({"output": "torch"}, ENVS),
    "jax": ({"output": "jax"}, ENVS),
    "numpy": ({"copy": False}, ENVS),
    "numpy-bits": ({"copy": False, "observation": "bits"}, ENVS),
    "numpy-focus": ({"copy": False, "observation": "focus:32"}, ENVS),
    "served-torch": (TORCH, ENVS),
    "served-numpy": ({"copy": False}, ENVS),
}


def paths(bench: Bench) -> Cases:
    def in_a_process(name: str, envs: int) -> Figures:
        sizes = bench.size(envs), bench.size(STEPS)
        # JAX would take most of the card's memory at once.
        options = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
        game = bench.small_world(9000), bench.device
        return script("learners.py", name, *game, *sizes, **options)[0]

    return {name: partial(in_a_process, name, envs) for name, (_, envs) in PATHS.items()}


def speed(env: Any, output: str, steps: int) -> Figures:
    """The actions wait in arrays of the learner's kind, on its device."""
    observation = env.reset(seed=0)[0]
    actions = [env.action_space.sample().astype("int32") for _ in range(steps)]
    if output == "torch":
        import torch

        actions = [torch.from_numpy(each).to(observation.device) for each in actions]
    elif output == "jax":
        import jax

        actions = jax.device_put(actions, observation.device)

    def run() -> None:
        for each in actions:
            reward = env.step(each)[1]
        # Reading a reward waits for all the steps that are still queued on the device.
        float(reward[0])

    return median_speed(run, env.num_envs, steps) | {"path": env.path}


def time_a_path(name: str, network: str, device: str, envs: int, steps: int) -> Figures:
    import netsiege

    keywords = PATHS[name][0]
    output = keywords.get("output", "numpy")
    if not name.startswith("served"):
        env = netsiege.make_vec(
            network, game_mode="yt-default", num_envs=envs, device=device, **keywords
        )
        return speed(env, output, steps)
    server_name = f"bench-{os.getpid()}"
    serve = [sys.executable, "-m", "netsiege", "serve", "--json", f"--name={server_name}"]
    serve += [f"--network={network}", "--game-mode=yt-default", f"--envs={envs}"]
    with subprocess.Popen([*serve, f"--device={device}"], stdout=subprocess.PIPE) as server:
        try:
            if not (server.stdout and server.stdout.readline()):
                raise RuntimeError("the server did not start")
            return speed(netsiege.connect(server_name, **keywords), output, steps)
        finally:
            server.kill()


if __name__ == "__main__":
    name, network, device, envs, steps = sys.argv[1:]
    print(json.dumps(time_a_path(name, network, device, int(envs), int(steps))))
