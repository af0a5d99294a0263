"""Importing this tells XLA of our custom calls, which `python/src/pure.rs` lists."""

from typing import Any

import jax

from .. import _core

for name, platform, address in _core.xla_handlers():
    jax.ffi.register_ffi_target(name, jax.ffi.pycapsule(address), platform)


def cards() -> list[Any]:
    """This process's devices of NVIDIA's. JAX calls AMD's "gpu" too."""
    try:
        return jax.local_devices(backend="cuda")
    except RuntimeError:
        return []
