"""What the processes that torchrun starts must agree on. A run without torchrun is one rank."""

import contextlib
import os
from collections.abc import Callable, Iterator
from typing import TypeVar

import torch
import torch.distributed as dist

from netsiege._arrays import framework

Value = TypeVar("Value")


def rank() -> int:
    return dist.get_rank() if dist.is_initialized() else 0


def count() -> int:
    return dist.get_world_size() if dist.is_initialized() else 1


def on_this_host() -> int:
    return int(os.environ.get("LOCAL_WORLD_SIZE", 1))


def has_cuda(device: str) -> bool:
    return framework("torch")[1] and device not in ("cpu", "software")


@contextlib.contextmanager
def joined(device: str) -> Iterator[str]:
    """Joins the other ranks, if there are any, and gives this one's device."""
    if "RANK" not in os.environ:
        yield device
        return
    backend = "gloo"
    if has_cuda(device):
        if device not in ("auto", "gpu"):
            raise ValueError("--device: under torchrun, choose GPUs with CUDA_VISIBLE_DEVICES")
        cards = torch.cuda.device_count()
        device = f"cuda:{int(os.environ.get('LOCAL_RANK', 0)) % cards}"
        torch.cuda.set_device(device)
        # NCCL is the faster, but refuses ranks that share a card.
        if on_this_host() <= cards:
            backend = "cpu:gloo,cuda:nccl"
    dist.init_process_group(backend)
    try:
        yield device
    finally:
        dist.destroy_process_group()


def from_first(work: Callable[[], Value]) -> Value:
    """Only rank 0 does the work, so only it needs the files. All get its result, or its refusal."""
    if not dist.is_initialized():
        return work()
    held: list = [None]
    try:
        held[0] = work() if rank() == 0 else None
    except (ValueError, OSError, MemoryError) as error:
        held[0] = error
    dist.broadcast_object_list(held, device=torch.device("cpu"))
    if isinstance(held[0], Exception):
        raise held[0]
    return held[0]


def largest(*numbers: float) -> list[float]:
    """The largest of each number over all ranks."""
    if not dist.is_initialized():
        return list(numbers)
    gathered = torch.tensor(numbers, dtype=torch.float64)
    dist.all_reduce(gathered, dist.ReduceOp.MAX)
    return gathered.tolist()


def averaged(tensor: torch.Tensor) -> torch.Tensor:
    """The mean over all ranks, in place."""
    if dist.is_initialized():
        dist.all_reduce(tensor)
        tensor /= dist.get_world_size()
    return tensor
