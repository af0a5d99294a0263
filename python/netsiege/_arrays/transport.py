"""What the paths through host memory and through GPU memory have in common."""

import abc
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .layout import Arrays
from .sides import Side


class Frame(NamedTuple):
    """The arrays of one step or reset."""

    #: For each side, its observation and what comes with that.
    seen: dict[str, Arrays]
    outcome: Arrays
    #: As `seen`, at the end of the episodes that were reset within this step. It may be empty.
    final: dict[str, Arrays]


class Transport(abc.ABC):
    """Carries actions to an engine, and arrays back. The engine is here, or is a server's rank."""

    path: str
    #: Where its arrays are, as their library names that.
    device: Any = "cpu"

    def __init__(self, engine: Any, sides: dict[str, Side], has_finals: bool) -> None:
        """`sides` are those whose actions the engine waits for."""
        self.engine, self.sides, self.has_finals = engine, sides, has_finals
        #: The first of them. All have the same outcomes, and a rollout has no other.
        self.side = next(iter(sides.values()))

    def numbers_on_host(self, actions: Arrays) -> np.ndarray:
        """Each side's actions, as the numbers of each environment's agents in a row."""
        each = [side.numbers_on_host(actions[name]) for name, side in self.sides.items()]
        return (np.column_stack(each) if len(each) > 1 else each[0]).ravel().view(np.uint32)

    def cut_observations(self, rows: Any, library: Any = np) -> dict[str, Arrays]:
        rows = rows.reshape(-1, self.side.observations.row_bytes // rows.itemsize)
        return {name: side.observations.cut(rows, library) for name, side in self.sides.items()}

    def cut_outcomes(self, rows: Any, library: Any = np) -> Arrays:
        return self.side.outcomes.cut(rows.reshape(self.side.shape[0], -1), library)

    def cut(self, library: Any, rows: list[Any]) -> Frame:
        """Views of the batch's observations, its outcomes and, if it has them, its final ones."""
        return Frame(
            self.cut_observations(rows[0], library),
            self.cut_outcomes(rows[1], library),
            self.cut_observations(rows[2], library) if self.has_finals else {},
        )

    def unseen_by_python(self) -> dict[str, Arrays] | None:
        """What each side sees now, if a CUDA graph may have played steps since Python's last."""
        return None

    @abc.abstractmethod
    def send(self, actions: Arrays, overlap: bool) -> None:
        """Starts a step, given each side's actions. With `overlap` it must return at once."""

    @abc.abstractmethod
    def receive(self) -> Frame:
        """The arrays of the latest step or reset."""

    @abc.abstractmethod
    def roll_out(self, policy: _core.Policy, weights: Any, steps: int) -> Arrays:
        """Plays a rollout. `weights`, if it is not None, is a CUDA tensor to fill the policy with."""

    @abc.abstractmethod
    def from_host(self, array: np.ndarray) -> Any:
        """The same values in the kind of array that `receive` gives, and in the same place."""

    def wait_for_learner(self) -> None:  # noqa: B027
        """Comes before anything but a step changes buffers that the learner may still be reading."""

    def close(self) -> None:
        self.engine.close()


def cut_rollout(side: Side, steps: int, library: Any, regions: Arrays) -> Arrays:
    """Views of a rollout's regions. Each has padded rows for every step, and for one step more."""
    arrays: Arrays = {}
    for name, layout in side.rollout.items():
        rows = regions[name].reshape(steps + 1, -1, layout.row_bytes // regions[name].itemsize)
        rows = rows[:, : side.shape[0]]
        arrays |= layout.cut(rows, library)
    return {key: each[:steps] for key, each in arrays.items()} | {
        "next_values": arrays["values"][1:]
    }


def with_true_next_values(views: Arrays, library: Any) -> Arrays:
    """Where an episode ends, the next row belongs to another, so its value must be replaced."""
    arrays, axes = dict(views), (..., None) if views["values"].ndim > 2 else ...
    going_on = library.where(
        views["truncated"][axes], arrays.pop("final_values"), views["next_values"]
    )
    return arrays | {"next_values": library.where(views["terminated"][axes], 0, going_on)}
