"""Turns what a user gives as a policy into what can play an environment."""

import contextlib
import warnings
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import gymnasium
import numpy as np

from .. import _core
from .._arrays.layout import Arrays
from .._data.policy import Policy, engine_policy
from .binding import bound
from .game import settled
from .games import Games, games_of
from .wrappers import unwrap


def for_each_side(games: Games, name: str, given: Any) -> dict[str, Any]:
    """Checks that the argument `name` has something for each side that the caller plays."""
    if not isinstance(given, Mapping) or set(given) != set(games.sides):
        found = list(given) if isinstance(given, Mapping) else type(given).__name__
        raise ValueError(f"{name}: expected a dictionary of {list(games.sides)}, not {found}")
    return dict(given)


def in_engine(games: Games, policy: Any, stacklevel: int) -> Any:
    """The policy as the engine takes it, or None for a function. It warns of a built-in's misfit."""
    batch, chosen = games.batch(), engine_policy(policy)
    # A file is read once, and not for every step.
    if isinstance(chosen, str):
        chosen = _core.Policy.named(chosen, games.game) or chosen
    if chosen is not None and not games.plays_both:
        for warning in batch.policy_warnings(chosen):
            warnings.warn(warning, stacklevel=stacklevel + 1)
    return chosen


@contextlib.contextmanager
def in_its_layout(env: Any, policy: Any) -> Iterator[Any]:
    """Gives `env`, or a copy of it with the layout that a trained policy was made for."""
    batch, wrappers = unwrap(env)
    games = batch.games
    chosen = None if wrappers or isinstance(policy, Mapping) else engine_policy(policy)
    core = _core.Policy.named(chosen) if isinstance(chosen, str) else chosen
    trained = core and Policy(core)
    is_own = trained and games.game and not games.plays_both and trained.side == batch.side
    if not trained or not is_own or trained.observation == games.side.observation:
        yield env
        return
    games.settle()
    (unopened, *others), *state = games.__getstate__()
    players = dict.fromkeys(("red", "blue", "opponent_observation")) | {"side": batch.side}
    keywords = players | {"config": games.game, "observation": trained.observation}
    game = settled(keywords, games.envs, games.running["first_env"])
    copied = Games.__new__(Games)
    copied.__setstate__(((unopened._replace(game=game), *others), *state))
    copied.seed = games.seed
    with contextlib.closing(type(batch)(copied)) as shown:
        yield shown


def steps_of(env: Any, policy: Callable, seen: tuple[Any, Any], caller: str) -> Iterator[None]:
    """Plays a function from what `env.reset` gave, a step at a time. `env` may be a wrapper."""
    games, (observation, info) = games_of(env), seen
    starts = games.from_host(np.ones(games.envs, bool))
    while True:
        # Behind a wrapper, `env` may be one game, and `info` a list.
        starts = starts[0] if isinstance(env, gymnasium.Env) else starts
        info = info | {"episode_start": starts} if isinstance(info, dict) else info
        with games.read_only(caller):
            actions = policy(observation, info)
        observation, _, _, _, info = env.step(actions)
        starts = games.outcome["ended"]
        yield


def player(env: Any, policy: Any, stacklevel: int) -> Any:
    """A policy as the engine takes it, if that can play by itself, and otherwise a function."""
    games: Games = env.games
    if callable(policy):
        return policy
    by_side = games.conventions.by_side
    is_for_each = by_side and isinstance(policy, Mapping)
    given = (
        for_each_side(games, "policy", policy)
        if is_for_each
        else dict.fromkeys(games.sides, policy)
    )
    given = {side: bound(own, games, side) for side, own in given.items()}
    chosen = dict(given)
    for side, own in given.items():
        chosen[side] = in_engine(games, own, stacklevel + 1)
    if not games.plays_both and chosen[games.side.name] is not None:
        return chosen[games.side.name]

    def actions(side: str, observation: Arrays, info: Arrays) -> Any:
        if chosen[side] is not None:
            return games.actions_of(chosen[side], side)
        own = {
            name: each[side]
            for name, each in info.items()
            if isinstance(each, dict) and side in each
        }
        return given[side](observation[side], own | {"episode_start": info["episode_start"]})

    if by_side:
        return lambda *seen: {side: actions(side, *seen) for side in given}
    return lambda *seen: actions(games.side.name, *seen)
