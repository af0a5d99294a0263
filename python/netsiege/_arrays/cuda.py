"""What PyTorch's and JAX's paths through GPU memory have in common.

In one process, the engine's steps and rollouts go on a stream that the learner names. With a server,
each side waits for its own work before it sends a message.
"""

import abc
from typing import Any

from .. import _core
from .transport import Frame, Transport


class CudaTransport(Transport):
    path = "cuda"

    def __init__(self, *shared: Any, cuda: _core.Cuda) -> None:
        super().__init__(*shared)
        self._cuda, self._is_served = cuda, not isinstance(self.engine, _core.Batch)
        self._regions = ["observations", "outcomes"] + ["finals"] * self.has_finals
        self._is_stepping = self._has_rolled_out = False
        #: The latest rollout's design and steps, and its buffers, which the next may use again.
        self._rollout: tuple[Any, Any] = None, None

    def _step_on(self, stream: int) -> None:
        if self._is_served:
            self._cuda.synchronize()
            self.engine.step_on_device()
        else:
            self.engine.step_on(stream)
            self._is_stepping = True

    def receive(self) -> Frame:
        if not self._is_stepping:
            self.engine.wait()
        self._is_stepping = self._has_rolled_out = False
        return self._take()

    def _prepare_rollout(self, policy: _core.Policy, steps: int) -> Any:
        """Gives what `_share` made. Between like rollouts, it does not wait for the GPU."""
        if not self._has_rolled_out:
            self.wait_for_learner()
            self.engine.reset_ended()
            self._has_rolled_out = True
        if self._rollout[0] != (key := (policy.design(), steps)):
            self.wait_for_learner()
            self._rollout = None, None  # The old buffers are freed before the new are allocated.
            memory = self.engine.share_rollout(policy, steps)
            self._rollout = key, self._share(memory, policy, steps)
        return self._rollout[1]

    @abc.abstractmethod
    def _share(self, memory: _core.Cuda, policy: _core.Policy, steps: int) -> Any:
        """What the rollouts in this memory have in common."""

    @abc.abstractmethod
    def _take(self) -> Frame:
        """The arrays of the step that the engine is playing, or has played."""

    def wait_for_learner(self) -> None:
        self._cuda.synchronize()

    def close(self) -> None:
        super().close()
        vars(self).clear()
