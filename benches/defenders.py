"""Trains the tasks' defenders with the trainer's defaults, and scores them beside `contain`.

    python benches/defenders.py runs/defenders
    taskset -c 0,1 python benches/defenders.py runs/defenders two-cores --device cpu
    python benches/defenders.py runs/defenders ship

Each case writes its figures to the folder. `ship` publishes them, and those of `duel.py`, and makes the
folder's weights `pretrained`. After a new build, `tasks.py --only scores checksums` then scores those.
Validation networks make every choice, and the test networks give only the scores.
"""

import argparse
import contextlib
import json
import shutil
from pathlib import Path
from typing import Any

import duel
import tables
import task_tables

import netsiege

#: Each case's task, seconds and seeds.
RUNS = {
    "1k": ("outbreak-1k-v1", 60, 1),
    "100": ("outbreak-100-v1", 30, 3),
    "intrusion": ("intrusion-1k-v1", 30, 3),
    "9k": ("outbreak-9k-v1", 180, 1),
    "two-cores": ("outbreak-100-v1", 180, 1),
}
#: The task on which the defender of the case `transfer` is trained, and those that it also plays.
SMALL, LARGER = "outbreak-1k-v1", ("outbreak-9k-v1", "outbreak-100k-v1")
REAL = "snap-p2p-Gnutella04.txt", "snap-p2p-Gnutella05.txt", "snap-as20000102.txt"


def score(policy: Any, task: str, args: argparse.Namespace) -> dict[str, Any]:
    return netsiege.score(policy, task, episodes=args.episodes, device=args.device, quiet=True)


def trained(case: str, args: argparse.Namespace) -> dict[str, Any]:
    """Keeps the seed that does best on validation networks, under the case's name."""
    from netsiege import train

    task, seconds, seeds = RUNS[case]
    words = ["--task", task, "--seconds", seconds * args.share, "--seeds", seeds, "--overwrite"]
    words += ["--out", args.folder / f"{case}.seed-0.safetensors", "--logdir", args.folder / case]
    runs = train.main([*map(str, words), "--device", args.device])["runs"]
    best = max(runs, key=lambda run: run["blue_win_rate"])
    shutil.copy(best["out"], args.folder / f"{case}.safetensors")
    return {
        "task": task,
        "seconds": best["seconds"],
        "steps_per_second": best["steps_per_second"],
        "scores": [score(run["out"], task, args) for run in runs],
        "best": runs.index(best),
        **{name: score(name, task, args)["win_rate"] for name in ("idle", "contain")},
    }


def transfer(args: argparse.Namespace) -> dict[str, Any]:
    """The wins of the small task's defender, and of `contain`, on networks that it never met."""
    policies = {"trained": args.folder / "1k.safetensors", "idle": "idle", "contain": "contain"}
    found = {
        task: {name: score(policy, task, args) for name, policy in policies.items()}
        for task in LARGER
    }
    for name in REAL if args.files else ():
        game = {"task": SMALL, "num_envs": args.episodes or 1024, "seed": 1, "device": args.device}
        with contextlib.closing(netsiege.make_vec(args.files / name, **game)) as env:
            played = {key: env.evaluate(each, seed=1) for key, each in policies.items()}
        found[name] = {
            key: {"win_rate": each["blue_win_rate"], "episodes": each["episodes"]}
            for key, each in played.items()
        }
    return found


def ship(folder: Path) -> None:
    """Publishes whichever cases the folder has."""
    found = {each.stem: json.loads(each.read_text()) for each in sorted(folder.glob("*.json"))}
    files = {
        run["task"]: case for case, run in found.items() if case in RUNS.keys() - {"two-cores"}
    }
    if "duel" in found:
        files[duel.TASK] = "hardened"
        files |= {
            f"{duel.TASK}-red-{at}": f"against-{it}" for at, it in enumerate(task_tables.DUELLISTS)
        }
    for name, case in files.items():
        shutil.copy(folder / f"{case}.safetensors", task_tables.TASKS / f"{name}.safetensors")
    figures = json.loads(task_tables.DEFENDERS.read_text()) | found
    task_tables.DEFENDERS.write_text(json.dumps(figures, indent=1) + "\n")
    tables.write_pages()


def main() -> None:
    usual = [case for case in RUNS if case != "two-cores"] + ["transfer"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("cases", nargs="*", default=usual, help=f"of {[*RUNS, 'transfer', 'ship']}")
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
        found = transfer(args) if case == "transfer" else trained(case, args)
        rounded = json.loads(json.dumps(found), parse_float=lambda text: round(float(text), 4))
        (args.folder / f"{case}.json").write_text(json.dumps(rounded))
        print(case, json.dumps(rounded), flush=True)


if __name__ == "__main__":
    main()
