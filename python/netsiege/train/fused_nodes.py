"""The layers of `NodeShared` that work on every node, as Triton kernels.

PyTorch would write each node's code to memory and read it back some twenty times. Here one warp
takes a whole list, and computes the codes afresh from the observation whenever it needs them.
Products are in 16-bit floats, and all sums in 32.
"""

from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor

from .networks import NodeShared

#: The least size of a matrix on the tensor cores. Features and kinds of action are padded to it.
_TILE = tl.constexpr(16)
#: So many warps share the rows, which is about what a large GPU runs at once. Going forward takes a
#: third of the registers.
_WARPS = 1024


@triton.jit
def _matrix(weight, OUTPUTS: tl.constexpr, INPUTS: tl.constexpr):  # type: ignore[no-untyped-def]
    """A layer's weights as `[outputs, inputs]`, with at least a tile of outputs."""
    output = tl.arange(0, _TILE if OUTPUTS < _TILE else OUTPUTS)[:, None]
    at = output * INPUTS + tl.arange(0, INPUTS)[None, :]
    return tl.load(weight + at, output < OUTPUTS, 0.0).to(tl.float16)


@triton.jit
def _encoded(view, weight, bias, gain, centre, is_listed, FEATURES: tl.constexpr):  # type: ignore[no-untyped-def]
    """The features of one list's nodes, and their codes."""
    place, feature = tl.arange(0, is_listed.shape[0])[:, None], tl.arange(0, _TILE)[None, :]
    inside = is_listed & (feature < FEATURES)
    features = tl.load(view + (place + 1) * FEATURES + feature, inside, 0.0)
    features = tl.where(inside, (features - centre) * gain, 0.0).to(tl.float16)
    codes = tl.maximum(tl.dot(features, tl.trans(weight)) + bias[None, :], 0.0)
    return features, tl.where(is_listed, codes, 0.0)


@triton.jit
def _store_gradient(to, weight, bias):  # type: ignore[no-untyped-def]
    """Writes a warp's share of a layer's gradient, and returns where the next layer's goes."""
    outputs, inputs = tl.arange(0, weight.shape[0]), tl.arange(0, weight.shape[1])
    tl.store(to + outputs[:, None] * weight.shape[1] + inputs[None, :], weight)
    tl.store(to + weight.shape[0] * weight.shape[1] + outputs, bias)
    return to + weight.shape[0] * (weight.shape[1] + 1)


@triton.jit
def _pool(  # type: ignore[no-untyped-def]
    views, view_stride, rows, gain, centre, encode_weight, encode_bias,
    pooled, pooled_stride, gradients,
    FEATURES: tl.constexpr, PLACES: tl.constexpr, PADDED: tl.constexpr, WIDTH: tl.constexpr,
    BACKWARD: tl.constexpr,
) -> None:  # fmt: skip
    """Writes the codes' mean and maximum to `pooled`, or goes backward from their slopes there."""
    column, is_listed = tl.arange(0, WIDTH), tl.arange(0, PADDED)[:, None] < PLACES
    encode, bias = _matrix(encode_weight, WIDTH, _TILE), tl.load(encode_bias + column)
    of_weight, of_bias = tl.zeros([WIDTH, _TILE], tl.float32), tl.zeros([WIDTH], tl.float32)
    for index in range(tl.program_id(0), rows, tl.num_programs(0)):
        row = tl.cast(index, tl.int64)
        view, mean = views + row * view_stride, pooled + row * pooled_stride + column
        features, codes = _encoded(view, encode, bias, gain, centre, is_listed, FEATURES)
        most = tl.max(codes, 0)
        if BACKWARD:
            is_most = (codes == most[None, :]).to(tl.float32)
            of_most = tl.load(mean + WIDTH) / tl.sum(is_most, 0)
            slopes = tl.load(mean)[None, :] / PLACES + is_most * of_most[None, :]
            slopes = tl.where(codes > 0, slopes, 0.0)
            of_weight = tl.dot(tl.trans(slopes.to(tl.float16)), features, of_weight)
            of_bias += tl.sum(slopes, 0)
        else:
            tl.store(mean, tl.sum(codes, 0) / PLACES)
            tl.store(mean + WIDTH, most)
    if BACKWARD:
        _store_gradient(gradients + tl.program_id(0) * WIDTH * (_TILE + 1), of_weight, of_bias)


@triton.jit
def _score(  # type: ignore[no-untyped-def]
    views, view_stride, rows, gain, centre, encode_weight, encode_bias,
    mix_weight, mix_bias, last_weight, last_bias, contexts,
    logits, logit_stride, context_slopes, gradients, gradient_stride,
    FEATURES: tl.constexpr, PLACES: tl.constexpr, PADDED: tl.constexpr, WIDTH: tl.constexpr,
    KINDS: tl.constexpr, BACKWARD: tl.constexpr,
) -> None:  # fmt: skip
    """Writes the nodes' `logits`, or goes backward from their slopes there."""
    column, kind, place = tl.arange(0, WIDTH), tl.arange(0, _TILE), tl.arange(0, PADDED)[:, None]
    is_listed = place < PLACES
    is_action = is_listed & (kind[None, :] < KINDS)
    encode, bias = _matrix(encode_weight, WIDTH, _TILE), tl.load(encode_bias + column)
    mix, last = _matrix(mix_weight, WIDTH, WIDTH), _matrix(last_weight, KINDS, WIDTH)
    of_encode, of_encode_bias = tl.zeros([WIDTH, _TILE], tl.float32), tl.zeros([WIDTH], tl.float32)
    of_mix, of_mix_bias = tl.zeros([WIDTH, WIDTH], tl.float32), tl.zeros([WIDTH], tl.float32)
    of_last, of_last_bias = tl.zeros([_TILE, WIDTH], tl.float32), tl.zeros([_TILE], tl.float32)
    for index in range(tl.program_id(0), rows, tl.num_programs(0)):
        row = tl.cast(index, tl.int64)
        view, own = views + row * view_stride, logits + row * logit_stride + place * KINDS + kind
        added = tl.load(contexts + row * WIDTH + column) + tl.load(mix_bias + column)
        features, codes = _encoded(view, encode, bias, gain, centre, is_listed, FEATURES)
        codes = codes.to(tl.float16)
        mixed = tl.maximum(tl.dot(codes, tl.trans(mix)) + added[None, :], 0.0).to(tl.float16)
        if BACKWARD:
            of_logits = tl.load(own, is_action, 0.0)
            of_last_bias += tl.sum(of_logits, 0)
            of_last = tl.dot(tl.trans(of_logits.to(tl.float16)), mixed, of_last)
            of_mixed = tl.where(mixed > 0, tl.dot(of_logits.to(tl.float16), last), 0.0)
            of_added = tl.sum(of_mixed, 0)
            tl.store(context_slopes + row * WIDTH + column, of_added)
            of_mix_bias += of_added
            of_mix = tl.dot(tl.trans(of_mixed.to(tl.float16)), codes, of_mix)
            of_codes = tl.where(codes > 0, tl.dot(of_mixed.to(tl.float16), mix), 0.0)
            of_encode = tl.dot(tl.trans(of_codes.to(tl.float16)), features, of_encode)
            of_encode_bias += tl.sum(of_codes, 0)
        else:
            biases = tl.load(last_bias + kind, kind < KINDS, 0.0)
            tl.store(own, tl.dot(mixed, tl.trans(last)) + biases[None, :], is_action)
    if BACKWARD:
        to = gradients + tl.program_id(0) * gradient_stride
        to = _store_gradient(to, of_encode, of_encode_bias)
        _store_gradient(_store_gradient(to, of_mix, of_mix_bias), of_last, of_last_bias)


def _launch(kernel: Any, network: NodeShared, views: Tensor, *more: Any, **constants: Any) -> None:
    padded = max(triton.next_power_of_2(network.places), _TILE.value)
    kernel[(_WARPS if constants["BACKWARD"] else 3 * _WARPS,)](
        views, views.stride(0), len(views), network.gain, network.centre, *more,
        FEATURES=network.features, PLACES=network.places, PADDED=padded, WIDTH=network.width,
        num_warps=max(1, padded // 32), num_stages=1, **constants,
    )  # fmt: skip


def _gradients_like(tensors: list[Tensor], shares: Tensor) -> list[Tensor]:
    """Adds up the warps' shares, and cuts off the outputs that only filled a tile."""
    shapes = [(max(len(tensor), _TILE.value), *tensor.shape[1:]) for tensor in tensors]
    parts = shares.sum(0).split([torch.Size(shape).numel() for shape in shapes])
    return [
        part.view(shape)[: len(tensor)]
        for part, shape, tensor in zip(parts, shapes, tensors, strict=True)
    ]


def _room_for_shares(tensors: list[Tensor]) -> Tensor:
    sizes = (max(len(tensor), _TILE.value) * tensor[0].numel() for tensor in tensors)
    return tensors[0].new_empty(_WARPS, sum(sizes))


class _Pooled(torch.autograd.Function):
    @staticmethod
    def forward(saved: Any, network: NodeShared, views: Tensor, *encode: Tensor) -> Tensor:
        saved.inputs = network, views, list(encode)
        pooled = views.new_empty(len(views), 2 * network.width)
        _launch(_pool, network, views, *encode, pooled, pooled.stride(0), pooled, BACKWARD=False)
        return pooled

    @staticmethod
    def backward(saved: Any, slopes: Tensor) -> tuple[Tensor | None, ...]:
        network, views, encode = saved.inputs
        shares = _room_for_shares(encode)
        _launch(_pool, network, views, *encode, slopes, slopes.stride(0), shares, BACKWARD=True)
        return None, None, *_gradients_like(encode, shares)


class _Scored(torch.autograd.Function):
    @staticmethod
    def forward(
        saved: Any, network: NodeShared, views: Tensor, contexts: Tensor, *tensors: Tensor
    ) -> Tensor:
        saved.inputs = network, views, contexts, list(tensors)
        logits = views.new_empty(len(views), network.places * network.kinds)
        _launch(
            _score, network, views, *tensors, contexts, logits, logits.stride(0), logits, logits, 0,
            KINDS=network.kinds, BACKWARD=False,
        )  # fmt: skip
        return logits

    @staticmethod
    def backward(saved: Any, slopes: Tensor) -> tuple[Tensor | None, ...]:
        network, views, contexts, tensors = saved.inputs
        of_contexts, shares = torch.empty_like(contexts), _room_for_shares(tensors)
        _launch(
            _score, network, views, *tensors, contexts, slopes, slopes.stride(0), of_contexts,
            shares, shares.stride(0), KINDS=network.kinds, BACKWARD=True,
        )  # fmt: skip
        return None, None, of_contexts, *_gradients_like(tensors, shares)


def suits(network: Any) -> bool:
    """Whether a list's codes fit the registers of the warps that take it."""
    return (
        isinstance(network, NodeShared)
        and network.width in (16, 32)
        and network.places <= 128
        and network.features == network.summary
    )


def scores(network: NodeShared, observations: Tensor) -> Tensor:
    """The same as calling the network."""
    layers = network.layers(torch.float32)
    on_nodes = [tensor for name in ("encode", "mix", "node_logits") for tensor in layers[name]]
    summary = network.scaled(observations[:, : network.features])
    pooled = _Pooled.apply(network, observations, *layers["encode"])
    return network.joined(
        layers,
        torch.cat([summary, pooled], 1),
        lambda contexts: _Scored.apply(network, observations, contexts, *on_nodes),
    )
