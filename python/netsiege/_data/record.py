"""Records and replays an environment's game under any policy."""

import contextlib
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from .. import _core
from .._env import inputs
from .._env.arguments import on_host, whole
from .._env.players import in_its_layout, player, steps_of
from .._env.progress import bar
from .._env.wrappers import for_the_batch, unwrap
from .dataset import Dataset
from .policy import Policy

#: More episodes than any environment plays, so that counting them only makes resets immediate.
_ENDLESS = 2**32 - 1


def _name(policy: Any) -> str:
    if callable(policy):
        return f"python:{getattr(policy, '__qualname__', type(policy).__qualname__)}"
    return "policy" if isinstance(policy, Policy) else Path(policy).name


@contextlib.contextmanager
def _playing(caller: str, given: Any, policy: Any, seed: int | None) -> Iterator[dict[str, Any]]:
    """Gives the fields of `Playing` in `python/src/record.rs`, but for `report`."""
    env, wrappers = unwrap(given)
    if wrappers:
        raise ValueError(
            f"env: {caller} can't apply the wrapper {wrappers[0]}; pass env.unwrapped, and make "
            "any changes to observations and actions in the policy"
        )
    games = env.games
    games.settle()
    games.batch()
    if seed is None and env.np_random_seed in (None, -1):
        raise ValueError("seed: the environment was last reset with a list of seeds; give one")
    seed = whole("seed", env.np_random_seed if seed is None else seed)
    chosen = for_the_batch(given, policy) if callable(policy) else player(env, policy, 4)
    each = [policy[side] if isinstance(policy, Mapping) else policy for side in games.sides]
    names = list(map(_name, each + ([games.opponent] if games.opponent else [])))
    playing = {"names": names, "side": env.side, "seed": seed}
    playing |= {key: games.running[key] for key in ("device", "api")}
    if not callable(chosen):
        yield playing | {"policy": chosen, "step": None}
        return

    def step() -> tuple[np.ndarray, np.ndarray]:
        next(steps)
        return games.last_sent(), on_host(games.outcome["reward"])

    # The function plays `env` itself, so that it can ask it questions. The engine stores a copy.
    with games.preserved():
        steps = steps_of(env, chosen, env.reset(seed=seed), caller)
        games.batch().count_episodes(_ENDLESS)
        yield playing | {"policy": None, "step": step}


def record(
    env: Any,
    policy: Any,
    out: inputs.Path,
    *,
    steps: int | None = None,
    episodes: int | None = None,
    keep: str = "all",
    seed: int | None = None,
    state: bool = False,
    shard_mb: int = 128,
    overwrite: bool = False,
    progress: bool | None = None,
) -> Dataset:
    """Plays an environment's game from its start, and stores every step as a dataset.

    The dataset holds all that is needed to play its games again: the graphs, the settings, any
    skills, starting states or graph weights that you gave, and the actions of every agent. Episodes
    run to the game's own end, whatever `max_episode_steps` says. One that ends is reset within its
    last step, whatever the `autoreset_mode`. Afterwards `env` is as it was.

    Args:
        env: An environment from `make_vec`, `make_multi` or `make`. A wrapper that could change
            observations, actions or rewards is refused.
        policy: A built-in's name such as `"clean"`, the path of a policy file, a `Policy`, or a
            function `policy(observation, info)` that returns actions. A function may ask `env`
            questions, and gets an error if it tries to change it. A `MultiEnv` also takes a
            dictionary with a policy for each side.
        out: The dataset's folder.
        steps: How many steps each environment plays. The default is 1,000.
        episodes: How many whole episodes each environment plays, in place of `steps`.
        keep: `"all"` stores the observations. `"actions"` stores only actions, rewards and endings,
            in 9 bytes a step and 4 for each further agent, and the `Dataset` plays the observations again as you read them.
        seed: The seed of the games. The default is the environment's own, `env.np_random_seed`, so
            recording twice gives the same games.
        state: Whether the dataset also has the true state before each step.
        shard_mb: About how many megabytes each file holds. Recording keeps three in memory.
        overwrite: Whether to replace a dataset that is in `out` already.
        progress: Whether to show a progress bar. By default a long call shows one on a terminal.

    Returns:
        The dataset, opened for reading.

    Raises:
        ValueError: An argument is wrong, the policy does not fit the game, or `out` is not empty.
        OSError: The folder can't be written.
    """
    if steps is not None and episodes is not None:
        raise ValueError("give steps or episodes, not both")
    if not overwrite and (Path(out) / "manifest.json").exists():
        raise ValueError(f"{out}: a dataset is there already; overwrite=True replaces it")
    games = unwrap(env)[0].games
    stored: dict[str, Any] = {
        "steps": whole("steps", 1000 if steps is None else steps, 1, bits=40),
        "episodes": None if episodes is None else whole("episodes", episodes, 1, bits=32),
        "shard_bytes": whole("shard_mb", shard_mb, 1, bits=32) * 10**6,
        "terminate_on_win": bool(games.conventions.terminate_on_win),
    } | {"keep": keep, "state": bool(state), "overwrite": bool(overwrite)}
    total, unit = (episodes * games.envs, "episodes") if episodes else (stored["steps"], "steps")
    with _playing("record", env, policy, seed) as playing, bar(total, unit, progress) as report:
        _core.record(games.batch(), out, playing | {"report": report}, stored)
        report(total)
    return Dataset(out, device=playing["device"])


def view(
    env: Any,
    policy: Any,
    out: inputs.Path = "replay.html",
    *,
    seed: int | None = None,
    index: int = 0,
    episode: int = 0,
    steps: int = 5000,
    progress: bool | None = None,
) -> Path:
    """Plays one episode of an environment's game, and writes it as a page or an animation.

    Args:
        env: Any environment that `record` takes.
        policy: Any policy that `record` takes. A function is given the whole batch, as always.
        out: A name that ends in `.html` gives a page for a browser, which is one file and needs no
            network. One that ends in `.gif` gives an animation.
        seed: The seed of the games. The default is the environment's own, `env.np_random_seed`.
        index: Which environment of the batch to follow.
        episode: Which of its episodes to show, counted from 0.
        steps: The most steps to show.
        progress: Whether to show a progress bar. By default a long call shows one on a terminal.

    Returns:
        The path of the file.

    Raises:
        ValueError: An argument is wrong, the policy does not fit the game, or `out` is one of the
            files that the game or the policy was read from.
        OSError: The file can't be written.
    """
    games = unwrap(env)[0].games
    if whole("index", index) >= games.envs:
        raise ValueError(f"index: there is no environment {index} among {games.envs}")
    shown = index, whole("episode", episode, bits=32), whole("steps", steps)
    total = min(steps, games.description["max_steps"])
    with (
        in_its_layout(env, policy) as env,
        _playing("view", env, policy, seed) as playing,
        bar(total, "steps", progress) as report,
    ):
        too_large = _core.view(
            unwrap(env)[0].games.batch(), out, playing | {"report": report}, *shown
        )
    if too_large:
        warnings.warn(f"{out} ends before its episode does: {too_large}", stacklevel=2)
    return Path(out)
