"""The game as pure functions of a state, for `jax.jit`, `jax.lax.scan` and `jax.vmap`."""

from .env import Env, Params, State, make

__all__ = ["Env", "Params", "State", "make"]
