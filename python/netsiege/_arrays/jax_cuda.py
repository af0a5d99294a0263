"""The path through GPU memory for `output="jax"`.

JAX's arrays must never change, so it never views the engine's buffers. A custom call of XLA's copies
the actions there, and another copies the results into new arrays.
"""

from collections.abc import Iterable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from .. import _core
from .cuda import CudaTransport
from .layout import Arrays
from .sides import LARGEST
from .transport import Frame, cut_rollout, with_true_next_values
from .xla import cards

#: CUDA's default stream. XLA's own do not wait for it, nor it for them.
_STREAM = 0


def _exchanged(memory: _core.Cuda, given: Any, to: str, out_of: Iterable[str]) -> list[Any]:
    """Copies `given` to the region `to`, if there is one, and gives the words of other regions."""
    # With no region to read, one word shows when the call has ended.
    sizes = [memory.bytes_of(name) // 4 for name in out_of] or [1]
    results = [jax.ShapeDtypeStruct((size,), jnp.uint32) for size in sizes]
    call = jax.ffi.ffi_call("netsiege_exchange", results, has_side_effect=True)
    return call(given, memory=memory.name, to=to, out_of=" ".join(out_of))


class JaxTransport(CudaTransport):
    def __init__(self, *shared: Any, cuda: _core.Cuda) -> None:
        super().__init__(*shared, cuda=cuda)
        self.device = next(card for card in cards() if card.local_hardware_id == cuda.ordinal)
        self._pairs = {name: self.from_host(side.pairs) for name, side in self.sides.items()}
        #: A call that takes this runs on the engine's card.
        self._anchor = self.from_host(np.zeros(1, np.int32))
        self._copy_in = jax.jit(
            lambda given: _exchanged(cuda, self._whole_rows(given), "actions", ())
        )
        self._copy_out = jax.jit(lambda on: self.cut(jnp, _exchanged(cuda, on, "", self._regions)))

    def from_host(self, array: Any) -> Any:
        return jax.device_put(array, self.device)

    def _whole_rows(self, actions: Arrays) -> Any:
        """The engine's rows of actions, with zeros in the seats that it fills itself."""
        columns = []
        for name, side in self.sides.items():
            numbers = side.numbers(actions[name], jnp, self._pairs[name])
            numbers = numbers.clip(-1, LARGEST) if numbers.itemsize == 8 else numbers
            columns.append(numbers.astype("int32").reshape(side.shape[0], -1))
        own, first = jnp.concatenate(columns, 1), self.side.first_seat
        return jnp.pad(own, ((0, 0), (first, self.side.seats - first - own.shape[1])))

    def send(self, actions: Arrays, overlap: bool) -> None:
        given = {
            side: own if isinstance(own, jax.Array) else self.sides[side].numbers_on_host(own)
            for side, own in actions.items()
        }
        is_here = all(
            getattr(own, "committed", False) and own.device == self.device for own in given.values()
        )
        self._copy_in(given if is_here else self.from_host(given))[0].block_until_ready()
        self._step_on(_STREAM)

    def _take(self) -> Frame:
        self._cuda.synchronize()
        frame = self._copy_out(self._anchor)
        # The rows are copied out before anything writes to them again.
        frame.outcome["reward"].block_until_ready()
        return frame

    def _share(self, memory: _core.Cuda, policy: _core.Policy, steps: int) -> Any:
        def copy_out(anchor: Any) -> Arrays:
            names = self.side.rollout
            regions = dict(zip(names, _exchanged(memory, anchor, "", names), strict=True))
            return with_true_next_values(cut_rollout(self.side, steps, jnp, regions), jnp)

        return jax.jit(copy_out)

    def roll_out(self, policy: _core.Policy, weights: None, steps: int) -> Arrays:
        copy_out = self._prepare_rollout(policy, steps)
        self.engine.roll_out_on(policy, False, _STREAM)
        self._cuda.synchronize()
        return jax.block_until_ready(copy_out(self._anchor))
