"""Trains the tasks' defenders with the trainer's defaults, and scores them beside `contain`.

    python benches/defenders.py runs/defenders
    taskset -c 0,1 python benches/defenders.py runs/defenders two-cores models --device cpu
    python benches/defenders.py runs/defenders ship

Each case writes its figures to the folder. `ship` publishes them, and makes the folder's weights
`pretrained`. The duel's new reds then need a new build, and `tasks.py` for its scores.
Validation networks make every choice, and the test networks give only the scores.
"""

import argparse
import contextlib
import json
import shutil
from pathlib import Path
from typing import Any

import tables
import task_tables

import netsiege
from netsiege._env.score import listed

#: Each case's task, seconds and seeds.
RUNS = {
    "1k": ("outbreak-1k-v1", 60, 1),
    "100": ("outbreak-100-v1", 30, 3),
    "intrusion": ("intrusion-1k-v1", 30, 3),
    "intrusion-bold": ("intrusion-1k-v1", 30, 3),
    "9k": ("outbreak-9k-v1", 180, 1),
    "two-cores": ("outbreak-100-v1", 180, 1),
}
#: With these, the intrusion's runs differ widely, but the best of three beats those of the defaults.
OPTIONS = {"intrusion-bold": ["--softness=4", "--entropy=0.003", "--learning-rate=0.001"]}
NOT_SHIPPED = "two-cores", "intrusion"
#: The case `models` trains these classes of `examples/models.py` as `two-cores` does ours.
MODELS = "Recurrent", "Graph"
EXAMPLES = Path(__file__).parents[1] / "examples/models.py"
#: The case `transfer` trains on the first task's networks, and plays the others.
SMALL, LARGER = "outbreak-1k-v1", ("outbreak-9k-v1", "outbreak-100k-v1")
REAL = "snap-p2p-Gnutella04.txt", "snap-p2p-Gnutella05.txt", "snap-as20000102.txt"
#: A game that puts blue where a large network would: with many actions in a step, too few in all to
#: reach most nodes, and at first much room to isolate. Its lengths and rates vary, so that no one of them is learned.
LIKE_A_LARGE_ONE = [
    "--actions-per-step=8",
    "--set=game_rules.max_steps=5..120",
    "--set=game_rules.blue_loss_condition.n_percent_nodes_lost.value=0.35",
    "--set=red.natural_spreading.chance.to_connected_node=0.3..0.9",
    "--set=red.natural_spreading.chance.to_unconnected_node=0.002..0.02",
    "--imitate=1",
]
DUEL = "duel-100-v1"
#: The seconds and options of the duel's defenders. Under self-play, half of the steps are the rival's.
TRAINED_DUELLISTS = {"hardened": (50, []), "sheltered": (12, ["--red=scripted"])}
#: The seconds and options of a red that is trained to beat one. With less entropy, it finds fewer attacks.
RED_SECONDS, EXPLORING = 10, "--entropy=0.03"


def score(policy: Any, task: str, args: argparse.Namespace) -> dict[str, Any]:
    return netsiege.score(policy, task, episodes=args.episodes, device=args.device, quiet=True)


def train(case: str, task: str, seconds: float, args: argparse.Namespace, *more: Any) -> Any:
    words = ["--task", task, "--seconds", seconds * args.share, "--device", args.device, *more]
    words += ["--out", args.folder / f"{case}.seed-0.safetensors", "--logdir", args.folder / case]
    return netsiege.train.main([*map(str, words), "--overwrite"])


def trained(case: str, args: argparse.Namespace) -> dict[str, Any]:
    """Keeps the seed that does best on validation networks, under the case's name."""
    task, seconds, seeds = RUNS[case]
    runs = train(case, task, seconds, args, "--seeds", seeds, *OPTIONS.get(case, []))["runs"]
    best = max(runs, key=lambda run: run["blue_win_rate"])
    shutil.copy(best["out"], args.folder / f"{case}.safetensors")
    scores = [score(run["out"], task, args) for run in runs]
    shipped = {task: scores[runs.index(best)]}
    if task == LARGER[0]:
        shipped[LARGER[1]] = score(best["out"], LARGER[1], args)
    return {
        "task": task,
        "seconds": best["seconds"],
        "steps_per_second": best["steps_per_second"],
        "wins": [each["win_rate"] for each in scores],
        **{name: score(name, task, args)["win_rate"] for name in ("idle", "contain")},
        "pretrained": {} if case in NOT_SHIPPED else shipped,
    }


def transfer(args: argparse.Namespace) -> dict[str, Any]:
    """The wins of defenders that know only small networks, on large ones."""
    shaped = train("shaped", SMALL, 20, args, *LIKE_A_LARGE_ONE)["out"]
    # The folder's defender replaces the built-in one when these figures are published.
    fresh = args.folder / "1k.safetensors"
    small = fresh if fresh.exists() else f"pretrained:{SMALL}"
    policies = {"idle": "idle", "contain": "contain", "small": small, "shaped": shaped}
    found = {}
    for task in LARGER:
        scores = {key: score(each, task, args) for key, each in policies.items()}
        wins = {key: each["win_rate"] for key, each in scores.items()}
        found[task] = wins | {"episodes": scores["idle"]["episodes"]}
    for name in REAL if args.files else ():
        game = {"task": SMALL, "num_envs": args.episodes or 1024, "seed": 1, "device": args.device}
        with contextlib.closing(netsiege.make_vec(args.files / name, **game)) as env:
            played = {key: env.evaluate(each, seed=1) for key, each in policies.items()}
        wins = {key: each["blue_win_rate"] for key, each in played.items()}
        found[name] = wins | {"episodes": game["num_envs"]}
    return found


def models(args: argparse.Namespace) -> dict[str, Any]:
    task, seconds, _ = RUNS["two-cores"]
    found = {name: score(name, task, args) for name in ("idle", "contain")}
    for name in MODELS:
        run = train(name, task, seconds, args, "--model", model := f"{EXAMPLES}:{name}")
        policy = netsiege.train.ModelPolicy.load(run["out"], model)
        found[name] = score(policy, task, args) | {"steps": run["steps"]}
    return found


def duel(args: argparse.Namespace) -> dict[str, Any]:
    """Each defender's wins against the script, and against a red that is trained to beat each of them."""
    found: dict[str, Any] = {"contain": {"steps": 0}}
    blues, reds = {"contain": "contain"}, {"script": "scripted"}
    for name, (seconds, options) in TRAINED_DUELLISTS.items():
        run = train(name, DUEL, seconds, args, *options)
        blues[name] = run["out"]
        found[name] = {"steps": run["steps"] // (2 if "rival" in run else 1)}
    for name, blue in blues.items():
        run = train(f"against-{name}", DUEL, RED_SECONDS, args, "--blue", blue, EXPLORING)
        reds[name], found[name]["red_steps"] = run["out"], run["steps"]
    for key, red in reds.items():
        game = {"task": DUEL, "split": "test", "red": red, "device": args.device}
        episodes = args.episodes or listed()[DUEL]["episodes"]
        with contextlib.closing(netsiege.make_vec(**game, num_envs=episodes)) as env:
            for name, blue in blues.items():
                found[name][key] = env.evaluate(blue, seed=1, progress=False)["blue_win_rate"]
    return found


def ship(folder: Path) -> None:
    """Publishes whichever cases the folder has."""
    found = {each.stem: json.loads(each.read_text()) for each in sorted(folder.glob("*.json"))}
    published, files = json.loads(task_tables.PUBLISHED.read_text()), {}
    for case in found.keys() & RUNS.keys():
        for task, figures in found[case].pop("pretrained").items():
            if figures["episodes"] != listed()[task]["episodes"]:
                raise SystemExit(f"{folder}: the score of {task} is from a trial, with --episodes")
            published[task]["scores"]["pretrained"] = figures
            files[found[case]["task"]] = case
    if "duel" in found:
        files[DUEL] = "hardened.seed-0"
        rivals = (f"against-{name}.seed-0" for name in task_tables.DUELLISTS)
        files |= dict(zip(listed()[DUEL]["reds"], rivals, strict=True))
    for name, case in files.items():
        shutil.copy(folder / f"{case}.safetensors", task_tables.TASKS / f"{name}.safetensors")
    figures = json.loads(task_tables.DEFENDERS.read_text()) | found
    task_tables.DEFENDERS.write_text(json.dumps(figures, indent=1) + "\n")
    task_tables.PUBLISHED.write_text(json.dumps(published, indent=1) + "\n")
    tables.write_pages()


def main() -> None:
    studies = {"transfer": transfer, "duel": duel, "models": models}
    usual = [case for case in (*RUNS, *studies) if case not in ("two-cores", "models")]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("cases", nargs="*", default=usual, help=f"of {[*RUNS, *studies, 'ship']}")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--files", type=Path, help="a folder with SNAP's graphs, for `transfer`")
    parser.add_argument("--share", type=float, default=1.0, help="of each run's seconds")
    parser.add_argument("--episodes", type=int, help="of each score, for a trial")
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    for case in args.cases:
        if case == "ship":
            ship(args.folder)
            continue
        found = studies[case](args) if case in studies else trained(case, args)
        rounded = json.loads(json.dumps(found), parse_float=lambda text: round(float(text), 4))
        (args.folder / f"{case}.json").write_text(json.dumps(rounded))
        print(case, json.dumps(rounded), flush=True)


if __name__ == "__main__":
    main()
