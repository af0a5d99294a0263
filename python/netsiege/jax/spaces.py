"""Gymnax's spaces, since its learners know them by their classes. Without it, these stand in."""

import dataclasses
from typing import Any

import jax

__all__ = ["Box", "Discrete"]

try:
    from gymnax.environments.spaces import Box, Discrete
except ModuleNotFoundError:

    @dataclasses.dataclass
    class Discrete:  # type: ignore[no-redef]
        n: int
        shape: tuple[int, ...] = ()
        dtype: Any = jax.numpy.int32

        def sample(self, key: jax.Array) -> jax.Array:
            return jax.random.randint(key, self.shape, 0, self.n, self.dtype)

    @dataclasses.dataclass
    class Box:  # type: ignore[no-redef]
        low: float
        high: float
        shape: tuple[int, ...]
        dtype: Any
