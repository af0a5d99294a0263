"""PyTorch's path through GPU memory. A step goes on the current stream, and never waits."""

from typing import Any

import torch
from torch import Tensor

from .. import _core
from .cuda import CudaTransport
from .layout import Arrays
from .sides import LARGEST
from .transport import Frame, cut_rollout, with_true_next_values


def _viewed(memory: _core.Cuda, region: str) -> Tensor:
    return torch.from_dlpack(memory.capsule(region))


def _alike(views: Arrays, rows: Tensor) -> Arrays:
    """The same views of other rows. This takes fewer calls than cutting them out."""
    return {
        name: rows.view(view.dtype).as_strided(view.shape, view.stride(), view.storage_offset())
        for name, view in views.items()
    }


class TorchTransport(CudaTransport):
    """PyTorch views the engine's buffers in place. With `copy`, it views copies of them."""

    def __init__(self, *shared: Any, cuda: _core.Cuda, copy: bool) -> None:
        super().__init__(*shared, cuda=cuda)
        self.device, self._copy = torch.device("cuda", cuda.ordinal), copy
        self._stream = torch.cuda.current_stream(self.device)
        self._was_captured = False
        self._pairs = {name: self.from_host(side.pairs) for name, side in self.sides.items()}
        self._rows = [_viewed(cuda, name) for name in self._regions]
        self._in_place = self.cut(torch, self._rows)
        rows = _viewed(cuda, "actions").reshape(self.side.shape[0], -1)
        self._actions = {
            name: side.rollout["actions"].cut(rows, torch)["actions"]
            for name, side in self.sides.items()
        }

    def from_host(self, array: Any) -> Any:
        return torch.from_numpy(array).to(self.device)

    def _current_stream(self) -> int:
        """It first waits for the one that was last used, unless a graph is capturing it."""
        stream = torch.cuda.current_stream(self.device)
        if torch.cuda.is_current_stream_capturing():
            self._was_captured = True
        elif stream != self._stream:
            stream.wait_stream(self._stream)
            self._stream = stream
        return stream.cuda_stream

    def _numbers(self, side: str, actions: Any) -> Any:
        if not getattr(actions, "is_cuda", False):
            return torch.from_numpy(self.sides[side].numbers_on_host(actions))
        numbers = self.sides[side].numbers(actions, torch, self._pairs[side])
        return numbers.clamp(-1, LARGEST) if numbers.itemsize == 8 else numbers

    def send(self, actions: Arrays, overlap: bool) -> None:
        if self._is_served:
            self._refuse_capture("a server's step waits for the server")
        numbers = {side: self._numbers(side, own) for side, own in actions.items()}
        stream = self._current_stream()
        for side, own in numbers.items():
            self._actions[side].copy_(own)
        self._step_on(stream)

    def unseen_by_python(self) -> dict[str, Arrays] | None:
        self._current_stream()
        return self._take().seen if self._was_captured else None

    def _take(self) -> Frame:
        self._current_stream()
        if not self._copy:
            return self._in_place
        (seen, outcome, final), rows = self._in_place, [rows.clone() for rows in self._rows]
        return Frame(
            {side: _alike(views, rows[0]) for side, views in seen.items()},
            _alike(outcome, rows[1]),
            {side: _alike(views, rows[2]) for side, views in final.items()},
        )

    def _share(self, memory: _core.Cuda, policy: _core.Policy, steps: int) -> Any:
        regions = {name: _viewed(memory, name) for name in self.side.rollout}
        views = cut_rollout(self.side, steps, torch, regions)
        weights = _viewed(memory, "weights").view(torch.float32)
        return views, torch.empty_like(views["values"]), weights, self.from_host(policy.places())

    def roll_out(self, policy: _core.Policy, weights: Any, steps: int) -> Arrays:
        self._refuse_capture("a rollout is no step")
        views, next_values, shared_weights, places = self._prepare_rollout(policy, steps)
        stream, is_shared = self._current_stream(), weights is not None
        if is_shared:
            shared_weights.index_copy_(0, places, weights.to(self.device))
        self.engine.roll_out_on(policy, is_shared, stream)
        arrays = with_true_next_values(views, torch)
        if not self._copy:
            # A learner's CUDA graph reads every rollout at the same addresses.
            return arrays | {"next_values": next_values.copy_(arrays["next_values"])}
        dense = torch.contiguous_format
        return {key: array.clone(memory_format=dense) for key, array in arrays.items()}

    def wait_for_learner(self) -> None:
        self._refuse_capture("this call waits for the GPU")
        super().wait_for_learner()

    def _refuse_capture(self, cause: str) -> None:
        if torch.cuda.is_current_stream_capturing():
            raise RuntimeError(f"a CUDA graph can capture only a step of make_vec's, and {cause}")
