"""The tasks, and a policy's score in one."""

import contextlib
import json
from typing import Any

from .. import _core
from .._data.policy import Policy, engine_policy
from .arguments import whole
from .binding import layout_of
from .make import make_vec


def tasks() -> list[str]:
    """Returns the names of the tasks, which `score` and `make_vec(task=...)` take."""
    return [task["name"] for task in json.loads(_core.tasks())]


def score(
    policy: Any,
    task: str,
    observation: str | None = None,
    episodes: int | None = None,
    device: Any = "auto",
    *,
    quiet: bool = False,
) -> dict[str, Any]:
    """Plays a task's test episodes, and prints the share that blue won beside the baselines'.

    Args:
        policy: Any policy that `VectorEnv.evaluate` takes. A function gets NumPy arrays, with a
            row for every episode.
        task: One of `tasks()`.
        observation: The layout that the policy is shown. By default a trained policy gets its own,
            and any other the task's.
        episodes: How many to play. Leave it out for a score that you report.
        device: As in `make_vec`.
        quiet: Whether to print nothing.

    Returns:
        `win_rate`, the ends `win_rate_low` and `win_rate_high` of its 95% interval, `availability`
            and `episodes`.
    """
    episodes = None if episodes is None else whole("episodes", episodes, 1)
    config, envs = _core.scored_game(task, episodes)
    chosen = engine_policy(policy)
    trained = _core.Policy.named(chosen) if isinstance(chosen, str) else chosen
    if trained is not None:
        observation = observation or Policy(trained).observation
    observation = observation or layout_of(policy)
    game = {"config": json.loads(config), "observation": observation, "device": device}
    with contextlib.closing(make_vec(num_envs=envs, **game)) as env:
        _core.measure_availability(env.games.batch(changes=True))
        played = env.evaluate(
            policy, seed=game["config"]["seed"], progress=False if quiet else None
        )
    wins, (low, high) = played["blue_win_rate"], played.win_rate_bounds
    if not quiet:
        (listed,) = (each for each in json.loads(_core.tasks()) if each["name"] == task)
        others = ", ".join(f"{name} {share:.1%}" for name, share in listed["baselines"].items())
        print(
            f"{task}: wins {wins:.1%} ({low:.1%} to {high:.1%}) of {envs:,} episodes, with "
            f"availability {played['availability']:.1%}. Published baselines: {others}."
        )
    result = {"win_rate": wins, "win_rate_low": low, "win_rate_high": high}
    return result | {key: played[key] for key in ("availability", "episodes")}
