"""Trains each network of `examples/models.py` on a task, and scores it on the test split.

python benches/own_models.py CLASS DEVICE SECONDS EPISODES FOLDER
"""

import contextlib
import json
import sys
from functools import partial
from pathlib import Path

from bench import Bench, Cases, Figures, script

TASK, SECONDS, EPISODES = "outbreak-100-v1", 6, 3072
EXAMPLES = Path(__file__).parents[1] / "examples/models.py"


def scores(bench: Bench) -> Cases:
    def in_a_process(name: str) -> Figures:
        sizes = bench.size(SECONDS, 1), bench.size(EPISODES)
        return script("own_models.py", name, bench.device, *sizes, bench.folder())[0]

    return {name: partial(in_a_process, name) for name in ("Recurrent", "Graph")}


def trained_and_scored(name: str, device: str, seconds: str, episodes: str, folder: str) -> Figures:
    import netsiege

    model, out = f"{EXAMPLES}:{name}", f"{folder}/{name}.safetensors"
    words = ["--task", TASK, "--model", model, "--device", device, "--seconds", seconds]
    words += ["--gae", "0.7"]
    with contextlib.redirect_stdout(sys.stderr):
        run = netsiege.train.main([*words, "--out", out, "--logdir", f"{folder}/{name}"])
    policy = netsiege.train.ModelPolicy.load(out, model)
    score = partial(netsiege.score, task=TASK, episodes=int(episodes), device=device, quiet=True)
    return score(policy) | {
        "steps": run["steps"],
        "built_ins": {n: score(n) for n in ("idle", "contain")},
    }


if __name__ == "__main__":
    print(json.dumps(trained_and_scored(*sys.argv[1:])))
