"""Does self-play harden a defender? Each of three defenders meets a red that is trained to beat it.

    python benches/duel.py --folder runs/duel

One defender is trained by self-play, another against the script alone, and the third is `contain`.
The wins are on the test networks. The duel's own reds come from this script too, under other seeds.
"""

import argparse
import json
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import tables

import netsiege

TASK = "duel-100-v1"
#: With less of this bonus, a red plays only one kind of action for much of its training.
EXPLORING = "--entropy", 0.03


def train(name: str, args: argparse.Namespace, steps: float, *options: Any) -> str:
    out = args.folder / f"{name}.safetensors"
    words = ["--task", TASK, "--out", out, "--logdir", args.folder / name, "--overwrite", *options]
    words += ["--seed", args.seed, "--steps", int(steps), "--device", args.device]
    netsiege.train.main([str(word) for word in words])
    return str(out)


def trial(name: str, args: argparse.Namespace) -> dict[str, float]:
    """Makes a defender and its red. Under self-play, half of the steps are the rival's."""
    defender = name
    if name == "hardened":
        defender = train(name, args, 2 * args.blue_steps)
    elif name == "sheltered":
        defender = train(name, args, args.blue_steps, "--red", "scripted")
    own_red = train(f"against-{name}", args, args.red_steps, "--blue", defender, *EXPLORING)
    score = netsiege.score(defender, TASK, episodes=args.episodes, device=args.device)

    def wins(red: str) -> float:
        game: dict[str, Any] = {"task": TASK, "split": "test", "red": red, "device": args.device}
        env = netsiege.make_vec(**game, num_envs=score["episodes"])
        return round(env.evaluate(defender, seed=1, progress=False)["blue_win_rate"], 4)

    found = {"script": wins("scripted"), "pool": score["win_rate"], "own_red": wins(own_red)}
    print(f"{name}: {found}", flush=True)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, required=True, help="for the policy files")
    parser.add_argument("--out", type=Path, default=tables.DUEL)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--blue-steps", type=float, default=200e6, help="for each defender")
    parser.add_argument("--red-steps", type=float, default=100e6, help="for each new red")
    parser.add_argument("--episodes", type=int, help="by default the task's")
    parser.add_argument("--device", default="auto")
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    names = list(tables.DUELLISTS)
    with ProcessPoolExecutor(len(names), multiprocessing.get_context("spawn")) as pool:
        wins = dict(zip(names, pool.map(partial(trial, args=args), names), strict=True))
    settings = {key: getattr(args, key) for key in ("seed", "blue_steps", "red_steps")}
    args.out.write_text(json.dumps(settings | {"wins": wins}, indent=1) + "\n")
    if args.out == tables.DUEL:
        tables.write_pages()


if __name__ == "__main__":
    main()
