"""One side of a game as the engine's table gives it: its spaces, and the checks of its actions."""

import math
from typing import Any

import numpy as np
from gymnasium import Space, spaces

from .layout import Layout, on_host

#: The engine takes actions as `int32`. Like any number past the last action, this does nothing.
LARGEST = 2**31 - 1


class Side:
    """Blue's defenders, or red. `SideTable` in `src/batch/tables.rs` explains the table."""

    def __init__(
        self, table: dict[str, Any], pairs: np.ndarray, envs: int, as_pairs: bool, is_named: bool
    ) -> None:
        """With `as_pairs`, actions are offered as pairs. With `is_named`, errors name the side."""
        self.name: str = table["name"]
        #: Each agent has one view, and plays so many actions in a step.
        self.agents: int = table["views"]
        self.actions_per_step: int = table["agents"] // self.agents
        self.actions: int = table["actions"]
        self.observation: str = table["observation"]
        self.numbering = {kind: tuple(at) for kind, *at in table["numbering"]}
        #: The name of each kind that a user's own rules add. They are the last.
        self.own_kinds: dict[int, str] = dict(
            zip(reversed(self.numbering), reversed(table["own_kinds"]), strict=False)
        )
        self.first_seat, self.seats = table["first_seat"], table["seats"]
        self.observations, self.outcomes = Layout(table["observations"]), Layout(table["outcomes"])
        self.rollout = {region: Layout(own) for region, own in table["rollout"].items()}
        self.has_masks = "action_mask" in self.observations.fields
        #: The shape of a whole batch's action numbers. A lone action has no axis.
        self.shape = (envs, table["agents"]) if table["agents"] > 1 else (envs,)
        self.as_pairs, self._takes_pairs = as_pairs, table["takes_pairs"]
        self.pairs, self._whose = pairs, f"{self.name}'s " if is_named else ""

    def observation_space(self, flatten: bool, of_one_agent: bool = False) -> spaces.Box:
        field = self.observations.fields["observation"]
        shape = field["shape"][of_one_agent and self.agents > 1 :]
        highest = 255 if field["dtype"] == "uint8" else 1
        if flatten:
            return spaces.Box(0, highest, (math.prod(shape),), np.float32)
        return spaces.Box(0, highest, tuple(shape), np.dtype(field["dtype"]).type)

    def action_space(self, axes: tuple[int, ...] = ()) -> Space:
        """The space of what one agent plays in a step, with these axes in front."""
        axes += (self.actions_per_step,) if self.actions_per_step > 1 else ()
        if self.as_pairs:
            return spaces.MultiDiscrete(np.full((*axes, 2), self.pairs[:-1, :-1].shape))
        if axes:
            return spaces.MultiDiscrete(np.full(axes, self.actions))
        return spaces.Discrete(self.actions)

    def check(self, actions: Any) -> None:
        if "int" not in str(actions.dtype):
            raise TypeError(f"{self._whose}actions must be integers, not {actions.dtype}")
        shape, pairs = tuple(actions.shape), (*self.shape, 2)
        if shape not in (self.shape, pairs):
            raise ValueError(
                f"{self._whose}actions have the shape {shape}, not {self.shape} or, as pairs, {pairs}"
            )

    def numbers(self, actions: Any, library: Any, pairs: Any) -> Any:
        """One number for each agent of each environment. A pair with a negative part becomes -1.

        `pairs` is `self.pairs` as an array of that library, in the place where the actions are.
        """
        self.check(actions)
        if tuple(actions.shape) == self.shape:
            return actions
        if not self._takes_pairs:
            raise ValueError("in a pool, the yt layout's actions can't be given as pairs")
        # PyTorch takes small integers for a mask, or refuses them as indices.
        actions = actions.long() if hasattr(actions, "long") else actions
        kinds, places = actions[..., 0], actions[..., 1]
        rows, columns = self.pairs.shape
        found = pairs[library.clip(kinds, 0, rows - 1), library.clip(places, 0, columns - 1)]
        return library.where((kinds < 0) | (places < 0), -1, found)

    def numbers_on_host(self, actions: Any) -> np.ndarray:
        """The same from any array, as NumPy's `int32`. A negative action is refused."""
        numbers = self.numbers(on_host(actions), np, self.pairs)
        if numbers.min() < 0:
            env, whose = np.argwhere(numbers < 0)[0, 0], self._whose and f" for {self.name}"
            raise ValueError(f"environment {env} has a negative action{whose}")
        numbers = numbers.clip(0, LARGEST) if numbers.itemsize >= 4 else numbers
        return numbers.astype(np.int32, order="C")

    def offered(self, numbers: np.ndarray) -> np.ndarray:
        """Action numbers in the form of the action space: as they are, or each as its first pair."""
        if not self.as_pairs:
            return numbers
        # The last of the known numbers is the one for everything that is out of range.
        known, first = np.unique(self.pairs, return_index=True)
        found = first[np.searchsorted(known, numbers).clip(max=len(known) - 1)]
        pairs = np.stack(np.unravel_index(found, self.pairs.shape), -1)
        return np.where((numbers >= known[-1])[..., None], 0, pairs)

    def pair_masks(self, masks: np.ndarray) -> list[np.ndarray]:
        """Masks over kinds and over nodes. A half is allowed if any allowed pair has it."""
        padded = np.concatenate([masks, np.zeros_like(masks[..., :1])], -1)
        allowed: Any = padded[..., self.pairs[:-1, :-1]]
        on_nodes = [kind for kind, (_, step, _) in self.numbering.items() if step]
        return [allowed.any(-1), allowed[..., on_nodes, :].any(-2)]

    def flat_masks(self, masks: np.ndarray) -> np.ndarray:
        """Masks as MaskablePPO takes them: a game's are one row, with a part for each draw."""
        if self.as_pairs:
            # A distribution needs something to draw.
            halves = [half | ~half.any(-1, keepdims=True) for half in self.pair_masks(masks)]
            masks = np.concatenate(halves, -1)
        return np.tile(masks.reshape(len(masks), -1), self.actions_per_step)
