"""Checks actions, and turns (kind, node) pairs into numbers."""

import enum
from collections.abc import Callable
from typing import Any

import numpy as np

LARGEST = 2**31 - 1


class ActionKind(enum.IntEnum):
    """The first half of a (kind, node) pair, and the `kind` among the reward's terms."""

    DO_NOTHING = 0
    SCAN = 1
    REDUCE_VULNERABILITY = 2
    RESTORE_NODE = 3
    MAKE_NODE_SAFE = 4
    ISOLATE_NODE = 5
    RECONNECT_NODE = 6
    PLACE_DECOY = 7


class Numbering:
    """Works on NumPy, PyTorch or JAX arrays, given that library and a way to move tables to it."""

    def __init__(self, about: dict[str, Any], xp: Any = np, move: Callable = np.asarray) -> None:
        self._envs, self._xp = about["envs"], xp
        self._ambiguous = about["observation"] == "yt" and about["networks"] > 1
        # One more row and column, for whatever is out of range. Those numbers do nothing.
        self.places = max([count for *_, count in about["numbering"].values()], default=1)
        table = np.full((len(ActionKind) + 1, self.places + 1), about["actions"], np.int32)
        for name, (first, stride, count) in about["numbering"].items():
            kind, places = ActionKind[name.upper()], np.arange(count if stride else self.places + 1)
            if stride and kind != ActionKind.PLACE_DECOY:
                places[: len(about["node_ranks"])] = about["node_ranks"]
            table[kind, : len(places)] = first + stride * places
        self._table = move(table)

    def numbers(self, actions: Any) -> Any:
        """One number for each environment. A pair with a negative part becomes -1."""
        shape, xp = tuple(actions.shape), self._xp
        if "int" not in str(actions.dtype):
            raise TypeError(f"actions must be integers, not {actions.dtype}")
        if shape == (self._envs,):
            return actions
        if shape != (self._envs, 2):
            raise ValueError(
                f"actions have the shape {shape}, not ({self._envs},) or, as pairs, ({self._envs}, 2)"
            )
        if self._ambiguous:
            raise ValueError("in a pool, the yt layout's actions can't be given as pairs")
        kinds, places = actions[:, 0], actions[:, 1]
        numbers = self._table[xp.clip(kinds, 0, len(ActionKind)), xp.clip(places, 0, self.places)]
        return xp.where((kinds < 0) | (places < 0), -1, numbers)

    def on_host(self, actions: Any) -> np.ndarray:
        """The same, from anything that NumPy can read, as `int32` with no negative number."""
        numbers = self.numbers(np.asarray(actions.cpu() if hasattr(actions, "cpu") else actions))
        if numbers.min() < 0:
            raise ValueError(f"environment {numbers.argmin()} has a negative action")
        return (numbers.clip(0, LARGEST) if numbers.itemsize >= 4 else numbers).astype(np.int32)
