"""NumPy, PyTorch and JAX views of the engine's buffers."""

from collections.abc import Callable
from typing import Any

from .. import _core
from .host import HostTransport
from .transport import Transport


def framework(output: str) -> tuple[Callable | None, bool]:
    """What makes this output's arrays from NumPy's, and whether it can use CUDA."""
    if output == "numpy":
        return None, False
    if output == "torch":
        import torch

        # ROCm's build calls AMD's cards "cuda" too.
        return torch.from_numpy, torch.version.cuda is not None and torch.cuda.is_available()
    if output == "jax":
        import jax

        from .xla import cards

        return jax.numpy.asarray, jax.default_backend() == "gpu" and bool(cards())
    raise ValueError(f"output: expected 'numpy', 'torch' or 'jax', not {output!r}")


def best_transport(
    engine: "_core._Engine", *shared: Any, output: str, copy: bool, ragged: bool
) -> tuple[Transport, str]:
    """The fastest path from this engine to this output and, if that is not `cuda`, the reason."""
    convert, has_cuda = framework(output)
    try:
        cuda = engine.cuda() if has_cuda else None
        reason = "" if has_cuda else f"output={output!r} has no CUDA device"
    except _core.DeviceError as error:
        cuda, reason = None, str(error)
    if cuda is None:
        return HostTransport(engine, *shared, convert=convert, copy=copy, ragged=ragged), reason
    if output == "torch":
        from .torch_cuda import TorchTransport

        return TorchTransport(engine, *shared, cuda=cuda, copy=copy), reason
    from .jax_cuda import JaxTransport

    return JaxTransport(engine, *shared, cuda=cuda), reason
