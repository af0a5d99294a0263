"""Policies in Python that must be told which games they are to play, as one with a memory must."""

import abc
from collections.abc import Callable
from typing import Any


class Unbound(abc.ABC):
    """It is taken wherever a function `policy(observation, info)` is."""

    #: The layout that it was made for.
    observation: str

    @abc.abstractmethod
    def bound_to(self, games: Any, side: str) -> Callable:
        """A function that plays this side of these games, and shares nothing with another."""


def bound(policy: Any, games: Any, side: str) -> Any:
    return policy.bound_to(games, side) if isinstance(policy, Unbound) else policy


def layout_of(policy: Any) -> str | None:
    return policy.observation if isinstance(policy, Unbound) else None
