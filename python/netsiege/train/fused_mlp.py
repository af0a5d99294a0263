"""`Mlp`'s scores as one Triton kernel, and their gradient as another.

A small network's time goes into writing each layer's outputs to memory and reading them back. Here
they stay in registers. The backward kernel computes them again, and each of its programs sums the
gradient of its own rows.
"""

from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor

from .networks import Mlp

#: The rows that a program takes at once, and the programs that share a gradient. Since those are
#: the same on every GPU, so is the order of its sums.
_ROWS, _SHARES = tl.constexpr(64), 128
#: The most outputs of any layer, and the most inputs, whose gradients fit a program's registers.
_TILE, _MOST_INPUTS = tl.constexpr(64), 128


@triton.jit
def _places(start, OUTPUTS: tl.constexpr, INPUTS: tl.constexpr, COLUMNS: tl.constexpr):  # type: ignore[no-untyped-def]
    """Where a layer's weight and bias lie in `Network.weights`, and which parts of the tiles they fill."""
    output, column = tl.arange(0, _TILE), tl.arange(0, COLUMNS)[None, :]
    is_output = output < OUTPUTS
    weight = start + output[:, None] * INPUTS + column
    return (
        weight,
        is_output[:, None] & (column < INPUTS),
        start + OUTPUTS * INPUTS + output,
        is_output,
    )


@triton.jit
def _layer(start, OUTPUTS: tl.constexpr, INPUTS: tl.constexpr, COLUMNS: tl.constexpr):  # type: ignore[no-untyped-def]
    weight, is_weight, bias, is_bias = _places(start, OUTPUTS, INPUTS, COLUMNS)
    return tl.load(weight, is_weight, 0.0).to(tl.float16), tl.load(bias, is_bias, 0.0)[None, :]


@triton.jit
def _store(start, of_weight, of_bias, OUTPUTS: tl.constexpr, INPUTS: tl.constexpr) -> None:  # type: ignore[no-untyped-def]
    weight, is_weight, bias, is_bias = _places(start, OUTPUTS, INPUTS, of_weight.shape[1])
    tl.store(weight, of_weight, is_weight)
    tl.store(bias, of_bias, is_bias)


@triton.jit
def _pass(  # type: ignore[no-untyped-def]
    views, view_stride, rows, weights, scores, shares, share_stride,
    FEATURES: tl.constexpr, INPUTS: tl.constexpr, FIRST: tl.constexpr, SECOND: tl.constexpr,
    OUTPUTS: tl.constexpr, COLUMNS: tl.constexpr, BACKWARD: tl.constexpr,
) -> None:  # fmt: skip
    """Writes `scores` or, going backward, reads their slopes from there and writes `shares`."""
    second_at = FIRST * (INPUTS + 1)
    head_at = second_at + SECOND * (FIRST + 1)
    first, first_bias = _layer(weights, FIRST, INPUTS, COLUMNS)
    second, second_bias = _layer(weights + second_at, SECOND, FIRST, _TILE)
    head, head_bias = _layer(weights + head_at, OUTPUTS, SECOND, _TILE)
    of_first, of_first_bias = tl.zeros([_TILE, COLUMNS], tl.float32), tl.zeros([_TILE], tl.float32)
    of_second, of_second_bias = tl.zeros([_TILE, _TILE], tl.float32), tl.zeros([_TILE], tl.float32)
    of_head, of_head_bias = tl.zeros([_TILE, _TILE], tl.float32), tl.zeros([_TILE], tl.float32)
    feature, output = tl.arange(0, COLUMNS)[None, :], tl.arange(0, _TILE)[None, :]
    for block in range(tl.program_id(0), tl.cdiv(rows, _ROWS), tl.num_programs(0)):
        row = (tl.cast(block, tl.int64) * _ROWS + tl.arange(0, _ROWS))[:, None]
        seen = tl.load(
            views + row * view_stride + feature, (row < rows) & (feature < FEATURES), 0.0
        )
        seen = seen.to(tl.float16)
        lower = tl.maximum(tl.dot(seen, tl.trans(first)) + first_bias, 0.0).to(tl.float16)
        upper = tl.maximum(tl.dot(lower, tl.trans(second)) + second_bias, 0.0).to(tl.float16)
        own, is_own = scores + row * OUTPUTS + output, (row < rows) & (output < OUTPUTS)
        if BACKWARD:
            of_scores = tl.load(own, is_own, 0.0)
            of_head_bias += tl.sum(of_scores, 0)
            of_head = tl.dot(tl.trans(of_scores.to(tl.float16)), upper, of_head)
            of_upper = tl.where(upper > 0, tl.dot(of_scores.to(tl.float16), head), 0.0)
            of_second_bias += tl.sum(of_upper, 0)
            of_second = tl.dot(tl.trans(of_upper.to(tl.float16)), lower, of_second)
            of_lower = tl.where(lower > 0, tl.dot(of_upper.to(tl.float16), second), 0.0)
            of_first_bias += tl.sum(of_lower, 0)
            of_first = tl.dot(tl.trans(of_lower.to(tl.float16)), seen, of_first)
        else:
            tl.store(own, tl.dot(upper, tl.trans(head)) + head_bias, is_own)
    if BACKWARD:
        share = shares + tl.program_id(0) * share_stride
        _store(share, of_first, of_first_bias, FIRST, INPUTS)
        _store(share + second_at, of_second, of_second_bias, SECOND, FIRST)
        _store(share + head_at, of_head, of_head_bias, OUTPUTS, SECOND)


def _sizes(network: Mlp) -> list[int]:
    """The padded inputs, and then each layer's padded outputs."""
    weights = [weight for weight, _ in network.layers(torch.float32).values()]
    return [weights[0].shape[1], *map(len, weights)]


def _launch(network: Mlp, views: Tensor, scores: Tensor, shares: Tensor | None) -> None:
    is_backward, sizes = shares is not None, _sizes(network)
    _pass[(_SHARES if is_backward else 3 * _SHARES,)](
        views, views.stride(0), len(views), network.weights, scores, shares, len(network.weights),
        views.shape[1], *sizes, max(64, triton.next_power_of_2(sizes[0])), is_backward,
        num_warps=8 if is_backward else 4, num_stages=1,
    )  # fmt: skip


class _Scored(torch.autograd.Function):
    @staticmethod
    def forward(saved: Any, network: Mlp, views: Tensor, _weights: Tensor) -> Tensor:
        saved.inputs = network, views
        scores = views.new_empty(len(views), _sizes(network)[-1])
        _launch(network, views, scores, None)
        return scores

    @staticmethod
    def backward(saved: Any, slopes: Tensor) -> tuple[None, None, Tensor]:
        network, views = saved.inputs
        shares = views.new_empty(_SHARES, len(network.weights))
        _launch(network, views, slopes.contiguous(), shares)
        return None, None, shares.sum(0)


def suits(network: Any, observations: Tensor) -> bool:
    """Whether it has two small hidden layers, and observations of floats."""
    if not isinstance(network, Mlp) or not observations.is_floating_point():
        return False
    inputs, *outputs = _sizes(network)
    return len(outputs) == 3 and inputs <= _MOST_INPUTS and max(outputs) <= _TILE.value


def scores(network: Any, observations: Tensor) -> Tensor:
    """The same as calling the network."""
    return _Scored.apply(network, observations.flatten(1), network.weights)
