"""The tasks, and a policy's score in one."""

import contextlib
import json
from typing import Any

from .. import _core
from .._data.policy import Policy, engine_policy
from .arguments import whole
from .binding import layout_of
from .make import make_vec


def listed() -> dict[str, dict[str, Any]]:
    """The rows of `netsiege tasks --json`, by name."""
    return {task["name"]: task for task in json.loads(_core.tasks())}


def tasks() -> list[str]:
    """Returns the names of the tasks, which `score` and `make_vec(task=...)` take."""
    return list(listed())


def score(
    policy: Any,
    task: str,
    observation: str | None = None,
    episodes: int | None = None,
    device: Any = "auto",
    *,
    api: str = "auto",
    quiet: bool = False,
) -> dict[str, Any]:
    """Plays a task's test episodes, and prints the share that blue won beside the baselines'.

    Args:
        policy: Any policy that `VectorEnv.evaluate` takes. A function gets NumPy arrays, with a
            row for every episode. In a duel, it plays one red's episodes after another's.
        task: One of `tasks()`.
        observation: The layout that the policy is shown. By default a trained policy gets its own,
            and any other the task's.
        episodes: How many to play. Leave it out for a score that you report.
        device: As in `make_vec`.
        api: As in `make_vec`.
        quiet: Whether to print nothing.

    Returns:
        `win_rate`, the ends `win_rate_low` and `win_rate_high` of its 95% interval, `availability`
            and `episodes`.
    """
    if not isinstance(task, str):
        raise TypeError(f"task: expected one of {tasks()}, after the policy, not {task!r}")
    episodes = None if episodes is None else whole("episodes", episodes, 1)
    games = _core.scored_games(task, episodes)
    chosen = engine_policy(policy)
    trained = _core.Policy.named(chosen) if isinstance(chosen, str) else chosen
    if trained is not None:
        observation = observation or Policy(trained).observation
    observation = observation or layout_of(policy)
    parts = []
    for text, envs in games:
        config = json.loads(text)
        env = make_vec(
            config=config, num_envs=envs, observation=observation, device=device, api=api
        )
        with contextlib.closing(env):
            _core.measure_availability(env.games.batch(changes=True))
            played = env.evaluate(policy, seed=config["seed"], progress=False if quiet else None)
        parts.append((played["episodes"], played["blue_wins"], played["availability"]))
    result: dict[str, Any] = json.loads(_core.score_of_parts(parts))
    if not quiet:
        others = (f"{name} {share:.1%}" for name, share in listed()[task]["baselines"].items())
        line = (
            "{task}: wins {win_rate:.1%} ({win_rate_low:.1%} to {win_rate_high:.1%}) of {episodes:,} "
            "episodes, with availability {availability:.1%}. Published baselines: {others}."
        )
        print(line.format(task=task, others=", ".join(others), **result))
    return result
