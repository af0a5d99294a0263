"""`ppo.advantages_of` and `ppo.descend`, each as one Triton kernel in place of dozens of PyTorch's."""

import torch
import triton
import triton.language as tl
from torch import Tensor

from .ppo import Arrays, Learner

_BLOCK = tl.constexpr(128)


@triton.jit
def _look_back(rewards, lengths, values, next_values, advantages, steps, rows, agents, gamma, gae) -> None:  # type: ignore[no-untyped-def]  # fmt: skip
    """Each lane takes one agent of one game, from its last step to its first."""
    row = tl.program_id(0).to(tl.int64) * _BLOCK + tl.arange(0, _BLOCK)
    is_row, later = row < rows, tl.zeros([_BLOCK], tl.float32)
    for back in range(steps):
        at = tl.cast(steps - 1 - back, tl.int64) * rows + row
        surprise = tl.load(rewards + at // agents, is_row) - tl.load(values + at, is_row)
        surprise += gamma * tl.load(next_values + at, is_row)
        goes_on = tl.load(lengths + at // agents, is_row) == 0
        later = surprise + tl.where(goes_on, gamma * gae * later, 0.0)
        tl.store(advantages + at, later, is_row)


def advantages_of(steps: Arrays, gamma: float, gae: float) -> Tensor:
    keys = "rewards", "episode_lengths", "values", "next_values"
    rewards, lengths, values, next_values = (steps[key].contiguous() for key in keys)
    advantages, rows = torch.empty_like(values), values[0].numel()
    _look_back[(triton.cdiv(rows, _BLOCK.value),)](
        rewards, lengths, values, next_values, advantages, len(values), rows,
        rows // rewards.shape[1], gamma, gae,
    )  # fmt: skip
    return advantages


@triton.jit
def _adam(weights, means, squares, summed, length, count, rate, size, rows) -> None:  # type: ignore[no-untyped-def]
    at = tl.program_id(0) * _BLOCK + tl.arange(0, _BLOCK)
    inside, steps = at < size, tl.load(count)
    gradient = tl.load(summed + at, inside) / tl.maximum(2 * tl.load(length), rows)
    mean = 0.9 * tl.load(means + at, inside) + 0.1 * gradient
    square = 0.99 * tl.load(squares + at, inside) + 0.01 * gradient * gradient
    unbiased = tl.sqrt(1 - tl.exp(steps * tl.log(0.99))) / (1 - tl.exp(steps * tl.log(0.9)))
    change = mean * tl.load(rate) * unbiased / (tl.sqrt(square) + 1e-6)
    tl.store(weights + at, tl.load(weights + at, inside) - change, inside)
    tl.store(means + at, mean, inside)
    tl.store(squares + at, square, inside)


def descend(learner: Learner, summed: Tensor, rows: int, rate: Tensor) -> None:
    learner.count += 1
    _adam[(triton.cdiv(len(summed), _BLOCK.value),)](
        learner.network.weights, learner.mean, learner.square, summed, summed.norm(), learner.count,
        rate, len(summed), float(rows),
    )  # fmt: skip
