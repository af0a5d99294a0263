"""What the trainer shows: a progress bar, TensorBoard's curves, and the closing comparison."""

import contextlib
import json
import os
import sys
import textwrap
import time
from pathlib import Path
from typing import Any

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.summary.writer.record_writer import RecordWriter
from torch.utils.tensorboard import summary
from tqdm import tqdm

import netsiege
from netsiege._env.evaluate import play_episodes

from .checkpoint import Progress
from .ppo import TOTALS

#: Each policy of the comparison plays at least so many episodes.
_EPISODES = 512
_COMPARED = ("mean_return", "return_interval", "blue_win_rate", "win_rate_interval")


def say(text: str) -> None:
    """Prints a line for people. A full log or a closed terminal must not end the training."""
    with contextlib.suppress(OSError):
        print(text, file=sys.stderr)


def _number(value: float) -> str:
    """Two decimals, or three digits where those would show too little."""
    return f"{value:.3g}" if 0 < abs(value) < 0.1 else f"{value:.2f}"


class Curves:
    """Takes the learner's totals now and then, and shows their means."""

    def __init__(self, logdir: str, description: dict[str, Any], progress: Progress) -> None:
        os.makedirs(logdir, exist_ok=True)
        self._path: Path | None = Path(logdir, f"events.out.tfevents.{time.time():.6f}")
        # Markdown shows indented text as it is.
        text = textwrap.indent(json.dumps(description, indent=2), "    ")
        self._write(0, file_version="brain.Event:2")
        # After a kill, the points past the checkpoint belong to steps that will be played again.
        self._write(progress.steps + 1, session_log=SessionLog(status=SessionLog.START))
        self._write(progress.steps, summary=summary.text("run", text))
        layout = "{percentage:3.0f}%|{bar:20}| {elapsed}{postfix}"
        self._bar = tqdm(total=1.0, bar_format=layout, disable=None)
        self._latest: dict[str, float] = {}
        self._tenths = 0

    def plot(self, points: dict[str, float], steps: int) -> None:
        for name, value in points.items():
            self._write(steps, summary=summary.scalar(name, value))
        self._latest |= points

    def add(self, totals: dict[str, list[float]], progress: Progress, done: float) -> None:
        """`totals` has each learner's, under what the names of its curves start with."""
        means = {"steps_per_second": progress.steps / progress.seconds}
        for start, numbers in totals.items():
            sums = dict(zip(TOTALS, numbers, strict=True))
            means |= {start + n: sums[n] / sums["updates"] for n in ("reward", "entropy")}
            if sums["episodes"]:
                means |= {start + n: sums[f"{n}s"] / sums["episodes"] for n in ("return", "length")}
        self.plot(means, progress.steps)
        shown = [f"{tqdm.format_sizeof(means['steps_per_second'])} steps/s"]
        shown += [
            f"{n} {_number(self._latest[n])}" for n in ("return", "entropy") if n in self._latest
        ]
        if (wins := self._latest.get("validation/blue_win_rate")) is not None:
            shown.append(f"validation wins {wins:.0%}")
        self._bar.n = min(done, 1.0)
        self._bar.set_postfix_str(", ".join(shown))
        # A job's log has no bar, so it gets a line for each tenth of the run.
        if self._bar.disable and (tenths := int(10 * self._bar.n)) > self._tenths:
            say(f"{self._bar.n:4.0%} {', '.join(shown)}")
            self._tenths = tenths

    def close(self) -> None:
        self._bar.close()

    def _write(self, step: int, **contents: Any) -> None:
        """`SummaryWriter` is not used, since it writes in a thread that dies on a full disk."""
        if self._path is None:
            return
        event = Event(wall_time=time.time(), step=step, **contents)
        try:
            with self._path.open("ab") as file:
                RecordWriter(file).write(event.SerializeToString())
        except OSError as error:
            say(f"warning: {self._path}: {error.strerror}; training goes on without its curves")
            self._path = None


def compared(env: netsiege.VectorEnv, policy: netsiege.Policy, seed: int) -> dict[str, Any]:
    """Plays the policy and the built-ins that suit the game, all on the same games."""
    kinds, kind = env.action_numbers.keys(), netsiege.ActionKind
    cleans = bool(kinds & {kind.MAKE_NODE_SAFE, kind.RESTORE_NODE})
    isolates = kinds >= {kind.ISOLATE_NODE, kind.RECONNECT_NODE}
    scripts = [*["clean", "guard"] * cleans, *["isolate"] * isolates] * (env.side == "blue")
    # The engine can't judge a script against an opponent that Python plays.
    suited = [
        n for n in scripts if env.games.plays_both or not env.games.batch().policy_warnings(n)
    ]
    others = ["valid"] if env.side == "red" else [*suited, "idle", "camp", "contain"]

    def play(player: Any) -> dict[str, Any]:
        result = play_episodes(env, player, -(-_EPISODES // env.num_envs), seed)
        return {key: result[key] for key in _COMPARED}

    return play(policy) | {"built_ins": {name: play(name) for name in ["random", *others]}}


def show(result: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print(json.dumps(result))
        return
    steps, speed = (tqdm.format_sizeof(result[key]) for key in ("steps", "steps_per_second"))
    print(f"Saved {result['out']}, after {steps} steps in {result['seconds']:.1f} s ({speed}/s).")
    if "rival" in result:
        print(f"Its rival is {result['rival']}, which every policy below plays against.")
    print(f"Starting took {result['startup_seconds']:.1f} s. The device was {result['device']}.\n")
    print(f"{'policy':10}{'mean return':>24}{'blue wins':>18}")
    for name, each in ({"trained": result} | result["built_ins"]).items():
        both = each["mean_return"], each["return_interval"]
        mean = " ± ".join(_number(number) for number in both if number is not None)
        wins = f"{each['blue_win_rate']:.1%} ± {100 * each['win_rate_interval']:.1f}"
        print(f"{name:10}{mean:>24}{wins:>18}")
    games = "are on validation networks" if result["held_out"] else "come from a fresh seed"
    print(f"\nThese games {games}. ± is a 95% interval.")
    if "runs" in result:
        _show_seeds(result)


def _show_seeds(result: dict[str, Any]) -> None:
    print(f"\n{'seed':10}{'mean return':>24}{'blue wins':>18}  file")
    for run in result["runs"]:
        mean, wins = _number(run["mean_return"]), run["blue_win_rate"]
        print(f"{run['seed']:<10}{mean:>24}{wins:18.1%}  {run['out']}")
    print("\nThe interquartile mean over these seeds, with its 95% bootstrap interval:")
    for name, key, shown in (
        ("blue wins", "blue_win_rate", "{:.1%}".format),
        ("return", "mean_return", _number),
    ):
        iqm, low, high = (shown(result["over_seeds"][key][part]) for part in ("iqm", "low", "high"))
        print(f"{name:10}{iqm:>10}  from {low} to {high}")
