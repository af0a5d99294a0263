"""The engine's two architectures, as PyTorch modules that are quick to train.

A small network spends its time starting kernels. So each keeps all its weights in one vector, which
a single operation casts, clips or averages, and pads its layers to what tensor cores need.
"""

import copy
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import linear, pad

import netsiege
from netsiege._data.policy import interface

#: The numbers in each kind of list's summary. A node has at least as many.
_SUMMARY = {
    "focus": len(netsiege.SUMMARY_FEATURES),
    "ranked": len(netsiege.RANKED_SUMMARY_FEATURES),
}
#: The layers that are computed once for each node of a list.
_ON_NODES = ("encode", "mix", "node_logits")
#: `ranked`'s features have this taken from them, and are then multiplied by the gain. Weights that
#: tell a degree of 3 from one of 4 would otherwise take most of a short run to grow.
_CENTRE, _GAIN = 0.25, 4.0
Layers = dict[str, tuple[Tensor, Tensor]]


class Actions(NamedTuple):
    """How many there are. The last ones may be those of a list's places, so many `kinds` for each."""

    total: int
    places: int = 0
    kinds: int = 1

    @property
    def plain(self) -> int:
        """Those that come before the places' own."""
        return self.total - self.places * self.kinds

    def families(self, numbers: Tensor) -> Tensor:
        """Equal for the actions of one place, of which a step draws at most one."""
        firsts = numbers - (numbers - self.plain) % self.kinds
        return torch.where(numbers < self.plain, numbers, firsts)


def _padded(count: int) -> int:
    return -(-count // 8) * 8


class Network(nn.Module):
    """What both architectures share.

    Called on a batch of single agents' observations, it returns a row of *scores* for each: a logit for each
    action, then the value in units of `value_scale`, and then perhaps padding.
    """

    architecture: dict[str, Any]

    def __init__(self, env: netsiege.VectorEnv, shapes: dict[str, tuple[int, int]]) -> None:
        """`shapes` gives each layer's outputs and inputs, in the order of a policy file."""
        super().__init__()
        game = interface(env)[0]
        self.sizes = math.prod(game["shape"]), game["actions"]
        self.actions = Actions(game["actions"])
        self._shapes = shapes
        self._lengths = [
            length
            for outputs, inputs in shapes.values()
            for length in (_padded(outputs) * _padded(inputs), _padded(outputs))
        ]
        self.weights = nn.Parameter(torch.zeros(sum(self._lengths)))
        # Returns differ widely between games, so values are learned in units of their own size.
        self.register_buffer("value_scale", torch.ones(()))
        for name, (weight, _) in self._layers(self.weights.data).items():
            outputs, inputs = shapes[name]
            # Small last layers make the first policy nearly uniform.
            gain = 0.01 if name in ("head", "node_logits") else math.sqrt(2)
            weight[:outputs, :inputs].normal_(0, gain / math.sqrt(inputs))

    def _layers(self, weights: Tensor) -> Layers:
        parts = iter(weights.split(self._lengths))
        return {
            name: (next(parts).view(_padded(outputs), -1), next(parts))
            for name, (outputs, _) in self._shapes.items()
        }

    def layers(self, dtype: torch.dtype) -> Layers:
        """Each layer's padded weight and bias, through which gradients reach `weights`."""
        return self._layers(self.weights.to(dtype))

    def _hidden(self, layers: Layers, features: Tensor) -> Tensor:
        for name in layers:
            if name.startswith("hidden"):
                features = linear(features, *layers[name]).relu_()
        return features

    def floats_a_row(self) -> int:
        """About how many numbers an update holds for each row of a minibatch."""
        inputs, actions = self.sizes
        places = inputs // min(_SUMMARY.values())
        each = (
            outputs * (places if name in _ON_NODES else 1)
            for name, (outputs, _) in self._shapes.items()
        )
        return 2 * inputs + 3 * sum(each) + 8 * actions

    def inputs(self, observations: Tensor, dtype: torch.dtype) -> Tensor:
        """Observations in the form that `scores` takes."""
        raise NotImplementedError

    def scores(self, inputs: Tensor) -> Tensor:
        """The scores, computed in the precision of `inputs`."""
        raise NotImplementedError

    def _unscaled(self, name: str, weight: Tensor, bias: Tensor) -> tuple[Tensor, Tensor]:
        """A layer that gives the same for observations as this one does for `inputs`."""
        raise NotImplementedError

    def forward(self, observations: Tensor, dtype: torch.dtype | None = None) -> Tensor:
        return self.scores(self.inputs(observations, dtype or self.weights.dtype))

    def at_temperature(self, temperature: float) -> "Network":
        """A copy whose logits are divided by `temperature`, or itself if that is 1."""
        if temperature == 1:
            return self
        other = copy.deepcopy(self)
        for name, layer in self._layers(other.weights.data).items():
            # The head's last output is the value.
            logits = {"head": self._shapes[name][0] - 1, "node_logits": None}.get(name, 0)
            for tensor in layer:
                tensor[:logits] /= temperature
        return other

    def policy_tensors(self) -> list[Tensor]:
        """The tensors of a policy file, without padding or scales, for `Policy.from_torch`."""
        tensors: list[Tensor] = []
        for name, (weight, bias) in self._layers(self.weights.data).items():
            outputs, inputs = self._shapes[name]
            weight, bias = self._unscaled(name, weight[:outputs, :inputs], bias[:outputs])
            if name == "head":
                tensors += [weight[:-1], bias[:-1]]
                weight, bias = weight[-1:] * self.value_scale, bias[-1:] * self.value_scale
            tensors += [weight, bias]
        return tensors


def _stack(inputs: int, hidden: Sequence[int], logits: int) -> dict[str, tuple[int, int]]:
    widths = [inputs, *hidden]
    shapes = {f"hidden.{at}": (width, widths[at]) for at, width in enumerate(hidden)}
    return shapes | {"head": (logits + 1, widths[-1])}


def _described(hidden: Sequence[int]) -> list[dict[str, Any]]:
    return [{"width": width, "activation": "relu"} for width in hidden]


def _cast(rows: Tensor, dtype: torch.dtype) -> Tensor:
    """Casts and pads in one pass over the numbers."""
    columns = rows.shape[-1]
    padded = rows.new_empty(*rows.shape[:-1], _padded(columns), dtype=dtype)
    padded[..., :columns], padded[..., columns:] = rows, 0
    return padded


class Mlp(Network):
    """Layers one after another, on the flattened observation.

    Args:
        env: An environment with the observation and actions that it is for.
        hidden: The width of each hidden layer.
    """

    def __init__(self, env: netsiege.VectorEnv, hidden: Sequence[int] = (64, 64)) -> None:
        game = interface(env)[0]
        super().__init__(env, _stack(math.prod(game["shape"]), hidden, game["actions"]))
        self.architecture = {"kind": "mlp", "hidden": _described(hidden)}
        self._input_scale = 1 / 255 if game["observation"].startswith(("packed", "bits")) else 1.0

    def inputs(self, observations: Tensor, dtype: torch.dtype) -> Tensor:
        inputs = _cast(observations.flatten(1), dtype)
        return inputs if self._input_scale == 1 else inputs.mul_(self._input_scale)

    def scores(self, inputs: Tensor) -> Tensor:
        layers = self.layers(inputs.dtype)
        return linear(self._hidden(layers, inputs), *layers["head"])

    def _unscaled(self, name: str, weight: Tensor, bias: Tensor) -> tuple[Tensor, Tensor]:
        is_scaled = self._input_scale != 1 and name == next(iter(self._shapes))
        return weight * self._input_scale if is_scaled else weight, bias


class NodeShared(Network):
    """One small network scores the actions of every node in a `focus` or `ranked` list.

    Each node is encoded by itself. The hidden layers read the summary, and the mean and maximum of
    those codes. What they find is added to each node's code, which then gives that node's logits.

    Args:
        env: An environment with a `focus:K` or `ranked:K` observation, and the actions that it is for.
        hidden: The width of each hidden layer.
        width: The numbers in a node's code, which is a multiple of 8.
    """

    def __init__(
        self, env: netsiege.VectorEnv, hidden: Sequence[int] = (64, 64), width: int = 32
    ) -> None:
        kinds = sum(stride > 0 for _, stride, _ in env.action_numbers.values())
        game = interface(env)[0]
        layout, _, places = game["observation"].partition(":")
        if layout not in _SUMMARY or not kinds:
            raise ValueError(
                "the architecture `nodes` needs focus:K or ranked:K, and actions on nodes"
            )
        plain = len(env.action_numbers) - kinds
        summary = _SUMMARY[layout]
        features = (game["shape"][0] - summary) // int(places)
        stack = _stack(summary + 2 * width, hidden, plain)
        on_nodes = {"mix": (width, width), "node_logits": (kinds, width)}
        context = {"context": (width, stack["head"][1])}
        super().__init__(env, {"encode": (width, features)} | stack | context | on_nodes)
        self.architecture = {"kind": "nodes", "width": width, "hidden": _described(hidden)}
        self.kinds, self.features = kinds, features
        self.summary, self.places, self.width = summary, int(places), width
        self.actions = self.actions._replace(places=self.places, kinds=kinds)
        self.centre, self.gain = (_CENTRE, _GAIN) if layout == "ranked" else (0.0, 1.0)

    def scaled(self, features: Tensor) -> Tensor:
        """Features as the weights take them."""
        return features if self.gain == 1 else (features - self.centre).mul_(self.gain)

    def inputs(self, observations: Tensor, dtype: torch.dtype) -> Tensor:
        # The summary becomes the end of row 0.
        if self.features > self.summary:
            observations = pad(observations, (self.features - self.summary, 0))
        return _cast(self.scaled(observations.unflatten(1, (-1, self.features))), dtype)

    def joined(
        self, layers: Layers, pooled: Tensor, node_logits: Callable[[Tensor], Tensor]
    ) -> Tensor:
        """The scores, given the summary with the pooled codes, and the nodes' logits for a context."""
        features = self._hidden(layers, pad(pooled, (0, -pooled.shape[1] % 8)))
        plain, value = linear(features, *layers["head"]).tensor_split([self.actions.plain], 1)
        on_nodes = node_logits(linear(features, *layers["context"]))
        return torch.cat([plain, on_nodes, value[:, :1]], 1)

    def scores(self, inputs: Tensor) -> Tensor:
        layers = self.layers(inputs.dtype)
        codes = linear(inputs[:, 1:].contiguous(), *layers["encode"]).relu_()
        summary = inputs[:, 0, self.features - self.summary : self.features]
        pooled = torch.cat([summary, codes.mean(1), codes.max(1).values], 1)

        def node_logits(contexts: Tensor) -> Tensor:
            mixed = linear(codes, *layers["mix"]) + contexts[:, None]
            return linear(mixed.relu_(), *layers["node_logits"])[..., : self.kinds].flatten(1)

        return self.joined(layers, pooled, node_logits)

    def _unscaled(self, name: str, weight: Tensor, bias: Tensor) -> tuple[Tensor, Tensor]:
        has_hidden = "hidden.0" in self._shapes
        if name not in (("encode", "hidden.0") if has_hidden else ("encode", "head", "context")):
            return weight, bias
        scaled = self.features if name == "encode" else self.summary
        on_features, on_codes = weight.tensor_split([scaled], 1)
        on_features = on_features * self.gain
        return torch.cat([on_features, on_codes], 1), bias - self.centre * on_features.sum(1)
