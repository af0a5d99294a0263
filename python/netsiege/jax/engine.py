"""The engine as one of XLA's custom calls. `python/src/pure.rs` has the other half."""

import hashlib
import json
import math

import jax
import jax.numpy as jnp

from .. import _core
from .._arrays.sides import Side
from .._arrays.xla import cards


class Engine:
    """Resets and steps records, which may have any axes in front."""

    def __init__(self, game: _core.Game, step_limit: int, reward_terms: bool) -> None:
        self.source = game, step_limit, reward_terms
        #: It is the same in every process, so a state that was stored can be stepped again.
        self.digest = hashlib.blake2b(
            repr((game.shareable(), step_limit, reward_terms)).encode(), digest_size=16
        ).hexdigest()
        (description, [(table, pairs)]), words, self.warnings = _core.open_pure(
            self.digest, None, *self.source
        )
        for card in cards():
            _core.open_pure(self.digest, card.local_hardware_id, *self.source)
        self.description = json.loads(description)
        self.side = Side(json.loads(table), pairs, 1, as_pairs=False, is_named=False)
        self._seats, *self._words = words

    def _play(self, job: str, seats: jax.Array, record: jax.Array) -> list[jax.Array]:
        """The record, and the rows of observations, of final observations and of outcomes."""

        @jax.custom_batching.custom_vmap
        def play(seats: jax.Array, record: jax.Array) -> list[jax.Array]:
            games = record.shape[:-1]
            target = _core.prepare_pure(self.digest, job == "reset", math.prod(games))
            rows = [jax.ShapeDtypeStruct((*games, words), jnp.uint32) for words in self._words]
            call = jax.ffi.ffi_call(target, rows, input_output_aliases={1: 0})
            return list(call(seats, record, game=self.digest, job=job)[:4])

        @play.def_vmap
        def play_many(size: int, has_axis: list[bool], *arrays: jax.Array) -> tuple[list, list]:
            each = zip(arrays, has_axis, strict=True)
            return play(*(a if has else jax.lax.broadcast(a, [size]) for a, has in each)), [
                True
            ] * 4

        return play(seats, record)

    def reset(self, seed: jax.Array) -> list[jax.Array]:
        """`seed` is two words, of which the low one comes first."""
        record = jnp.pad(seed, (0, self._words[0] - 2))
        return self._play("reset", jnp.zeros(self._seats, jnp.int32), record)

    def step(self, record: jax.Array, numbers: jax.Array) -> list[jax.Array]:
        """The seats that the engine fills itself get zeros."""
        first = self.side.first_seat
        seats = jnp.pad(numbers.ravel(), (first, self._seats - first - numbers.size))
        return self._play("step", seats, record)
