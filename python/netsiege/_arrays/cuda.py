"""The path through shared GPU memory.

In one process, the engine's work goes to the learner's own stream, and PyTorch never waits.
With a server, each side waits for its own work before it sends a message.
"""

from typing import Any

from .. import _core
from .layout import Arrays
from .sides import LARGEST
from .transport import Frame, Transport, cut_rollout, with_true_next_values


class _Region:
    """One of the engine's buffers, as DLPack's producer of bytes."""

    def __init__(self, memory: "_core.Cuda", name: str) -> None:
        self._memory, self._name = memory, name

    def __dlpack_device__(self) -> tuple[int, int]:
        return 2, self._memory.ordinal

    def __dlpack__(self, **_: Any) -> object:
        return self._memory.capsule(self._name)


class TorchTransport(Transport):
    """PyTorch views the engine's buffers in place. With `copy`, it views copies of them."""

    path = "cuda"

    def __init__(self, *shared: Any, cuda: "_core.Cuda", copy: bool) -> None:
        import torch

        super().__init__(*shared)
        self._cuda, self._torch, self._copy = cuda, torch, copy
        self._buffers = ["observations", "outcomes"] + ["finals"] * self.has_finals
        self._is_prepared = self._is_stepping = self._has_rolled_out = False
        #: The latest rollout's design and steps, and its buffers, which the next may use again.
        self._rollout: tuple[Any, Any] = None, None
        self._device = torch.device("cuda", cuda.ordinal)
        self._stream = torch.cuda.current_stream(self._device)
        self._pairs = {name: self.from_host(side.pairs) for name, side in self.sides.items()}
        self._rows = {name: self._imported(cuda, name) for name in self._buffers}
        self._in_place = self._cut(torch, self._rows)
        rows = self._imported(cuda, "actions").reshape(self.side.shape[0], -1)
        self._actions = {
            name: side.rollout["actions"].cut(rows, torch)["actions"]
            for name, side in self.sides.items()
        }

    def _imported(self, memory: "_core.Cuda", name: str) -> Any:
        return self._torch.from_dlpack(_Region(memory, name))

    def from_host(self, array: Any) -> Any:
        return self._torch.from_numpy(array).to(self._device)

    def _current_stream(self) -> int:
        stream = self._torch.cuda.current_stream(self._device)
        if stream != self._stream:
            stream.wait_stream(self._stream)
            self._stream = stream
        return stream.cuda_stream

    def _numbers(self, side: str, actions: Any) -> Any:
        if not getattr(actions, "is_cuda", False):
            return self._torch.from_numpy(self.sides[side].numbers_on_host(actions))
        numbers = self.sides[side].numbers(actions, self._torch, self._pairs[side])
        return numbers.clamp(-1, LARGEST) if numbers.element_size() == 8 else numbers

    def send(self, actions: Arrays, overlap: bool) -> None:
        numbers = {side: self._numbers(side, own) for side, own in actions.items()}
        stream = self._current_stream()
        for side, own in numbers.items():
            self._actions[side].copy_(own)
        if not isinstance(self.engine, _core.Batch):
            self._cuda.synchronize()
            self.engine.step_on_device()
            return
        if not self._is_prepared:
            self.engine.prepare_step()
        self.engine.step_on(stream)
        self._is_prepared = self._is_stepping = True

    def receive(self) -> Frame:
        if not self._is_stepping:
            self.engine.wait()
        self._is_stepping = self._has_rolled_out = False
        self._current_stream()
        if not self._copy:
            return self._in_place
        return self._cut(self._torch, {name: rows.clone() for name, rows in self._rows.items()})

    def _cut(self, library: Any, rows: Arrays) -> Frame:
        return Frame(
            self.cut_observations(rows["observations"], library),
            self.cut_outcomes(rows["outcomes"], library),
            self.cut_observations(rows["finals"], library) if self.has_finals else {},
        )

    def _prepare_rollout(self, policy: _core.Policy, steps: int) -> Any:
        """Gives what `_share` made. Between like rollouts, it does not wait for the GPU."""
        if not self._has_rolled_out:
            self.wait_for_learner()
            self.engine.reset_ended()
            self.engine.wait()
            self._has_rolled_out = True
        if self._rollout[0] != (key := (policy.design(), steps)):
            self.wait_for_learner()
            self._rollout = None, None  # The old buffers are freed before the new are allocated.
            self._rollout = (
                key,
                self._share(self.engine.share_rollout(policy, steps), policy, steps),
            )
        return self._rollout[1]

    def _share(self, memory: "_core.Cuda", policy: _core.Policy, steps: int) -> Any:
        regions = {name: self._imported(memory, name) for name in self.side.rollout}
        views = cut_rollout(self.side, steps, self._torch, regions)
        weights = self._imported(memory, "weights").view(self._torch.float32)
        next_values = self._torch.empty_like(views["values"])
        return memory, views, next_values, weights, self.from_host(policy.places())

    def roll_out(self, policy: _core.Policy, weights: Any, steps: int) -> Arrays:
        _, views, next_values, shared_weights, places = self._prepare_rollout(policy, steps)
        stream, is_shared = self._current_stream(), weights is not None
        if is_shared:
            shared_weights.index_copy_(0, places, weights.to(self._device))
        self.engine.roll_out_on(policy, is_shared, stream)
        arrays = with_true_next_values(views, self._torch)
        if not self._copy:
            # A learner's CUDA graph reads every rollout at the same addresses.
            return arrays | {"next_values": next_values.copy_(arrays["next_values"])}
        dense = self._torch.contiguous_format
        return {key: array.clone(memory_format=dense) for key, array in arrays.items()}

    def wait_for_learner(self) -> None:
        self._cuda.synchronize()
        self._is_prepared = False

    def close(self) -> None:
        super().close()
        vars(self).clear()
