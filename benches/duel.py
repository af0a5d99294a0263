"""Does self-play harden a defender? Each of three defenders meets a red that is trained to beat it.

    python benches/duel.py --folder runs/defenders

One defender is trained by self-play, another against the script alone, and the third is `contain`.
The three trials share the device, and the wins are on the test networks. The duel's own reds and
its `pretrained` are the files of one such run, which `defenders.py` ships.
"""

import argparse
import json
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import task_tables

import netsiege

TASK = "duel-100-v1"
#: With less of this bonus, a red plays only one kind of action for much of its training.
EXPLORING = "--entropy", 0.03


def train(name: str, args: argparse.Namespace, *options: Any) -> dict[str, Any]:
    words = ["--task", TASK, "--seed", args.seed, "--device", args.device, "--overwrite", *options]
    words += ["--out", args.folder / f"{name}.safetensors", "--logdir", args.folder / name]
    return netsiege.train.main([str(word) for word in words])


def trial(name: str, args: argparse.Namespace) -> dict[str, float]:
    """Makes a defender and its red. Under self-play, half of the steps are the rival's."""
    options = {
        "hardened": ("--seconds", args.seconds),
        "sheltered": ("--steps", args.steps, "--red", "scripted"),
    }
    untrained: dict[str, Any] = {"out": name, "steps": 0}
    run = train(name, args, *options[name]) if name in options else untrained
    defender, steps = run["out"], run["steps"] // (2 if "rival" in run else 1)
    red = train(f"against-{name}", args, "--steps", args.red_steps, "--blue", defender, *EXPLORING)

    def wins(red: str) -> float:
        game: dict[str, Any] = {"task": TASK, "split": "test", "red": red, "device": args.device}
        env = netsiege.make_vec(**game, num_envs=args.episodes)
        return env.evaluate(defender, seed=1, progress=False)["blue_win_rate"]

    found = {"script": wins("scripted"), "own_red": wins(red["out"])}
    found = {"steps": steps} | {key: round(share, 4) for key, share in found.items()}
    print(f"{name}: {found}", flush=True)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, required=True, help="for the policy files")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--seconds", type=float, default=45, help="of self-play")
    parser.add_argument("--steps", type=int, default=80_000_000, help="against the script")
    parser.add_argument("--red-steps", type=int, default=100_000_000, help="of each new red")
    parser.add_argument("--episodes", type=int, default=3456)
    parser.add_argument("--device", default="auto")
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    names = list(task_tables.DUELLISTS)
    with ProcessPoolExecutor(len(names), multiprocessing.get_context("spawn")) as pool:
        found = dict(zip(names, pool.map(partial(trial, args=args), names), strict=True))
    settings = {key: getattr(args, key) for key in ("seed", "seconds", "red_steps")}
    (args.folder / "duel.json").write_text(json.dumps(settings | found, indent=1) + "\n")


if __name__ == "__main__":
    main()
