"""Finds the batch behind an environment, and the Gymnasium wrappers that lie between."""

import contextlib
import copy
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import gymnasium
import numpy as np
from gymnasium import wrappers

from .binding import Unbound

if TYPE_CHECKING:
    from .vector import VectorEnv

#: These change nothing that is seen, played or paid. `gymnasium.make` adds the first two.
_PASSIVE = (
    wrappers.OrderEnforcing,
    wrappers.PassiveEnvChecker,
    wrappers.RecordEpisodeStatistics,
    wrappers.vector.RecordEpisodeStatistics,
)


def unwrap(env: Any) -> tuple["VectorEnv", list[str]]:
    """The batch, and the names of the wrappers around it that may change what a step gives."""
    inner, active = env, []
    while isinstance(inner, gymnasium.Wrapper | gymnasium.vector.VectorWrapper):
        active += [] if type(inner) in _PASSIVE else [type(inner).__name__]
        inner = inner.env
    is_gymnasiums = isinstance(inner, gymnasium.Env | gymnasium.vector.VectorEnv)
    if not (is_gymnasiums and hasattr(inner, "games")):
        raise TypeError(
            f"env: expected what netsiege.make_vec, make_multi or make returns, not {env!r}"
        )
    return getattr(inner, "batch", inner), active


@contextlib.contextmanager
def copied_wrappers(env: Any) -> Iterator[Any]:
    """Gives the same games behind copies of the wrappers, which may keep statistics or frames."""
    inner = env.unwrapped
    outermost = innermost = copy.deepcopy(env, {id(inner): inner})
    while innermost.env is not inner:
        innermost = innermost.env
    try:
        yield outermost
    finally:
        # A vector wrapper that is thrown away would close the environment behind it.
        del innermost.env


def first(info: dict[str, Any]) -> dict[str, Any]:
    """The first environment's part of each array."""
    return {k: first(v) if isinstance(v, dict) else v[0].copy() for k, v in info.items()}


def for_the_batch(env: Any, policy: Callable) -> Callable:
    """A function that was written for `env`, as one for the batch behind it."""
    if isinstance(policy, Unbound):
        return policy.bound_to(env.unwrapped.games, env.unwrapped.games.side.name)

    def batched(observation: np.ndarray, info: dict[str, Any]) -> np.ndarray:
        return np.asarray(policy(observation[0].copy(), first(info))).squeeze()[None]

    return batched if isinstance(env, gymnasium.Env) else policy
