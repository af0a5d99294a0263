"""A step as one of PyTorch's operators, which `torch.compile` can put in a graph."""

import itertools
import weakref
from typing import Any

import torch
from torch import Tensor

from .._arrays.layout import Arrays, Layout
from .._arrays.transport import Frame

#: An operator takes only tensors and numbers, so it finds its games here.
_GAMES: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()
_NUMBERS = itertools.count()


def _listed(frame: Frame) -> list[Tensor]:
    parts = *frame.seen.values(), frame.outcome, *frame.final.values()
    return [array for part in parts for array in part.values()]


@torch.library.custom_op("netsiege::step", mutates_args=["turn", "results"])
def _step(turn: Tensor, number: int, actions: list[Tensor], results: list[Tensor]) -> None:
    games = _GAMES[number]
    frame = games.step(dict(zip(games.sides, actions, strict=True)), keeps=False)
    for result, array in zip(results, _listed(frame), strict=True):
        result.copy_(array)


class CompiledStep:
    def __init__(self, games: Any) -> None:
        self._number, self._envs = next(_NUMBERS), games.envs
        _GAMES[self._number] = games
        # The compiler believes that every step changes this, so it keeps them all, and in order.
        # A parameter is known never to move, as a CUDA graph needs.
        self._turn = torch.nn.Parameter(torch.zeros(1, device=games.transport().device), False)

    def is_wanted(self) -> bool:
        """Whether the caller is being traced."""
        return torch.compiler.is_compiling()

    def _room_for(self, layout: Layout) -> Arrays:
        return {
            name: self._turn.new_empty(
                (self._envs, *field["shape"]), dtype=getattr(torch, field["dtype"])
            )
            for name, field in layout.fields.items()
        }

    def __call__(self, actions: list[Any], transport: Any) -> Frame:
        sides = transport.sides.items()
        frame = Frame(
            {name: self._room_for(side.observations) for name, side in sides},
            self._room_for(transport.side.outcomes),
            {
                name: self._room_for(side.observations)
                for name, side in sides
                if transport.has_finals
            },
        )
        _step(self._turn, self._number, [torch.as_tensor(own) for own in actions], _listed(frame))
        return frame
