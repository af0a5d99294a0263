"""Measures what is published about each task, and checks that the tasks are sound.

    python benches/tasks.py [TASK ...]

It writes the checksums and the scores to the file that the engine embeds, and renews the tables of
`docs/tasks.md`. Every device gives the same figures for the built-in defenders. Without a GPU, the
large tasks take hours, unless `--share` is small.
"""

import argparse
import contextlib
import hashlib
import itertools
import json
import multiprocessing
import subprocess
import sys
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor, as_completed
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import tables
import task_tables

import netsiege
from netsiege import _core
from netsiege._env.score import listed

PARTS = "scores", "renumbering", "tricks", "constants", "places", "rewards", "checksums"
BASELINES = "idle", "camp", "contain"
#: Weaker defenders than `contain`, whose returns must be lower too.
RUNGS = "clean", "contain:0.3", "contain:0.1"
SENSORS = "compromised_status", "attacked_nodes", "attacking_nodes"
Columns = dict[str, np.ndarray]
#: Makes what plays an environment.
Player = Callable[[netsiege.VectorEnv], Any]


def checksums(task: str) -> dict[str, str]:
    """Those of the task's files, of its games under random actions, and of how `contain` plays."""
    lines = (task_tables.TASKS / f"{task}.yaml").read_text().splitlines(keepends=True)
    # A better defender may come at any time.
    game = "".join(line for line in lines if not line.startswith("defender_of:"))
    digest = hashlib.sha256(game.encode())
    for red in sorted(task_tables.TASKS.glob(f"{task}-red-*")):
        digest.update(red.read_bytes())

    def of_games(policy: str) -> str:
        line = f"run --task {task} --split test --pool redraw --seed 1 --envs 6 --steps 30 --json"
        words = [sys.executable, "-m", "netsiege", *line.split(), "--device", "cpu"]
        run = subprocess.run([*words, "--policy", policy], stdout=subprocess.PIPE, check=True)
        return str(json.loads(run.stdout)["checksum"])

    return {"files": digest.hexdigest()[:16]} | {
        name: of_games(name) for name in ("valid", "contain")
    }


def play(
    task: str, episodes: int, device: str, players: dict[str, Player], **changes: Any
) -> dict[str, Columns]:
    """Each player's test episodes. `changes` are keywords of `make_vec`."""
    parts: dict[str, list[Any]] = {name: [] for name in players}
    for text, envs in _core.scored_games(task, episodes):
        config = json.loads(text)
        if "network" in changes:
            # Any other network would have the game scaled to its size.
            config = netsiege.make_vec(config=config, device="cpu", pool="redraw").config
        env = netsiege.make_vec(
            config=config, num_envs=envs, device=device, pool="redraw", **changes
        )
        with contextlib.closing(env):
            for name, player in players.items():
                played = env.evaluate(player(env), 1, config["seed"], True, progress=False)
                parts[name].append(played)
    keys = "won", "returns", "lengths"
    return {
        name: {key: np.concatenate([part[key] for part in each]) for key in keys}
        for name, each in parts.items()
    }


def built_ins(*names: str) -> dict[str, Player]:
    return {name: partial(lambda name, _: name, name) for name in names}


def constant_actions(env: netsiege.VectorEnv) -> Callable:
    """The environments take the actions in turn, and each spends all its steps on its own."""
    numbers = np.arange(env.num_envs) % env.games.side.actions
    actions = numbers.repeat(env.games.side.actions_per_step).reshape(env.action_space.shape)
    return lambda *_: actions


def scanning_and(kind: netsiege.ActionKind, env: netsiege.VectorEnv) -> Callable:
    """Every step has a scan, and then this kind of action on the first places of the list."""
    numbers = env.action_numbers
    first, stride, _ = numbers.get(kind) or numbers[netsiege.ActionKind.REDUCE_VULNERABILITY]
    rest = first + stride * np.arange(env.games.side.actions_per_step - 1)
    actions = np.tile([numbers[netsiege.ActionKind.SCAN][0], *rest], env.num_envs)
    return lambda *_: actions.reshape(env.action_space.shape)


def isolating(flag: int, env: netsiege.VectorEnv) -> Callable:
    """Isolates the nodes of one row of a `bits` observation, or hardens them where it can't."""
    kinds, numbers = netsiege.ActionKind, env.action_numbers
    first, stride, _ = numbers.get(kinds.ISOLATE_NODE) or numbers[kinds.REDUCE_VULNERABILITY]
    width, steps = env.games.side.actions_per_step, itertools.count()
    marked: list[np.ndarray] = []

    def act(observation: np.ndarray, _: Any) -> np.ndarray:
        if not marked:
            flags = np.unpackbits(observation[:, flag], axis=-1, bitorder="little")
            marked.append(flags.nonzero()[1].reshape(env.num_envs, -1))
        turns, (nodes,) = next(steps) * width + np.arange(width), marked
        if nodes.size:
            actions = first + stride * nodes[:, turns % nodes.shape[1]]
        else:
            actions = np.full((env.num_envs, width), numbers[kinds.DO_NOTHING][0])
        return actions.reshape(env.action_space.shape)

    return act


def tricks(task: str, episodes: int, device: str) -> dict[str, float]:
    """The share that each cheap trick wins, in about so many episodes."""
    on_all_nodes = built_ins("camp") | {
        "entry": partial(isolating, 0),
        "high_value": partial(isolating, 1),
    }
    found = play(task, episodes, device, on_all_nodes, observation="bits:entry,high_value")
    unseeing = {f"observation_space.{sensor}": False for sensor in SENSORS}
    found["blind"] = play(task, episodes, device, built_ins("contain"), overrides=unseeing)[
        "contain"
    ]
    return {name: float(each["won"].mean()) for name, each in found.items()}


def best_constants(task: str, episodes: int, device: str) -> dict[str, float]:
    """The most that any constant action wins, in so many episodes each. Scanning is one of them."""
    actions = netsiege.make_vec("ring:nodes=99", task=task, device="cpu").games.side.actions
    won = play(task, episodes * actions, device, {"": constant_actions})[""]["won"]
    return {"constant": float(won.reshape(-1, actions).mean(0).max())}


def first_places(task: str, episodes: int, device: str) -> dict[str, float]:
    """The list is sorted by urgency, so constant actions on its first places follow that order."""
    kinds = netsiege.ActionKind.MAKE_NODE_SAFE, netsiege.ActionKind.ISOLATE_NODE
    found = play(task, episodes, device, {kind.name: partial(scanning_and, kind) for kind in kinds})
    return {"first_places": max(float(each["won"].mean()) for each in found.values())}


def renumbering(task: str, episodes: int, device: str) -> dict[str, float]:
    """What each baseline gains if the nodes keep their generators' order, with the hubs first."""
    names = netsiege.make_vec(task=task, split="test", device="cpu").config["network"]
    in_order = [name.replace("shuffle=true", "shuffle=false") for name in names]
    before, after = (
        play(task, episodes, device, built_ins(*BASELINES), network=each)
        for each in (names, in_order)
    )
    return {name: float(after[name]["won"].mean() - before[name]["won"].mean()) for name in after}


def rewards(task: str, episodes: int, device: str, *policies: str) -> dict[str, dict[str, float]]:
    """Each policy's wins and return, and the length and return of the episodes that it lost."""

    def summary(each: Columns) -> dict[str, float]:
        lost = ~each["won"]
        means = {"wins": each["won"], "return": each["returns"]}
        means |= {"lost_length": each["lengths"][lost], "lost_return": each["returns"][lost]}
        return {key: float(column.mean()) for key, column in means.items() if column.size}

    played = play(task, episodes, device, built_ins(*policies))
    return {name: summary(each) for name, each in played.items()}


def faults_of_rewards(found: dict[str, dict[str, float]]) -> Iterator[str]:
    """Wins within 0.03 of each other count as equal, and so do returns."""
    for (name, ours), (other, theirs) in itertools.permutations(found.items(), 2):
        if ours["wins"] > theirs["wins"] + 0.03 and ours["return"] <= theirs["return"]:
            yield f"{name} wins more than {other}, for no more reward"
        is_earlier = ours.get("lost_length", np.inf) < theirs.get("lost_length", 0)
        if is_earlier and ours["lost_return"] > theirs["lost_return"] + 0.03:
            yield f"{name} loses earlier than {other}, for more reward"


def faults(found: dict[str, Any]) -> Iterator[str]:
    """Each condition of soundness that a task's figures break."""
    if missing := [part for part in PARTS if not found[part]]:
        yield f"it has no {', '.join(missing)}"
        return
    wins = {name: score["win_rate"] for name, score in found["scores"].items()}
    if wins["idle"] > 0.05:
        yield f"idle wins {wins['idle']:.1%}"
    for trick, share in [("camp", wins["camp"]), *task_tables.tricks_of(found).items()]:
        if share > 0.1:
            yield f"the trick {trick} wins {share:.1%}"
    if not 0.15 <= wins["contain"] <= 0.65:
        yield f"contain wins {wins['contain']:.1%}"
    for name, gain in found["renumbering"].items():
        score = found["scores"][name]
        reach = max(score["win_rate_high"] - wins[name], wins[name] - score["win_rate_low"])
        # From under half of the usual episodes, luck alone moves a gain further than that.
        if abs(gain) > reach * max(1, 0.5 / found["share"]) ** 0.5:
            yield f"renumbering moves {name} by {gain:+.1%}"
    yield from faults_of_rewards(found["rewards"])


def scores(task: str, episodes: int, device: str) -> dict[str, Any]:
    score = partial(netsiege.score, task=task, episodes=episodes, device=device, quiet=True)
    return {name: score(name) for name in (*BASELINES, "pretrained")}


def measure(part: str, task: str, device: str, share: float) -> dict[str, Any]:
    """One part of a task's figures. All but the scores come from a share of their usual episodes."""
    warnings.filterwarnings("ignore", "in this game mode")  # One trick is blind on purpose.
    whole, reds = listed()[task]["episodes"], max(1, len(listed()[task]["reds"]))
    episodes = max(4, round(whole * share))
    ways: dict[str, Callable[[], dict[str, Any]]] = {
        "checksums": lambda: checksums(task),
        "scores": lambda: scores(task, whole, device),
        "tricks": lambda: tricks(task, episodes // 4, device),
        "constants": lambda: best_constants(task, reds * max(1, episodes // 16 // reds), device),
        "places": lambda: first_places(task, episodes // 4, device),
        # With four times the episodes, luck seldom moves a score as far as its interval reaches.
        "renumbering": lambda: renumbering(task, 4 * episodes, device),
        "rewards": lambda: rewards(task, episodes, device, *BASELINES, *RUNGS),
    }
    return json.loads(json.dumps(ways[part]()), parse_float=lambda text: round(float(text), 4))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=netsiege.tasks())
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="keeps the rest")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--jobs", type=int, default=4, help="processes, which mostly compile")
    parser.add_argument("--out", type=Path, default=task_tables.PUBLISHED, help="is updated")
    parser.add_argument(
        "--share", type=float, default=1.0, help="of the episodes that check soundness"
    )
    args = parser.parse_args()
    before = json.loads(args.out.read_text()) if args.out.exists() else {}
    published = {task: dict.fromkeys(PARTS) | before.get(task, {}) for task in netsiege.tasks()}
    with ProcessPoolExecutor(args.jobs, multiprocessing.get_context("spawn")) as pool:
        jobs = {
            pool.submit(measure, part, task, args.device, args.share): (task, part)
            for part, task in itertools.product(args.only, args.tasks)
        }
        for job in as_completed(jobs):
            task, part = jobs[job]
            if not job.exception():
                published[task][part] = job.result()
                published[task] |= {"share": args.share} if part == "renumbering" else {}
                args.out.write_text(json.dumps(published, indent=1) + "\n")
            print(f"{task}, {part}: {job.exception() or published[task][part]}", flush=True)
    wrong = [f"{task}: {fault}" for task in args.tasks for fault in faults(published[task])]
    print("\n".join(wrong) or "All are sound.")
    if args.out == task_tables.PUBLISHED:
        tables.write_pages()
    return bool(wrong) or any(job.exception() for job in jobs)


if __name__ == "__main__":
    sys.exit(main())
