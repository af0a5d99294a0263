"""A user's own `torch.nn.Module`: how it is found, what it is told, and how it is called."""

import dataclasses
import functools
import importlib.util
import inspect
import math
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

import torch
from torch import Tensor, nn

from netsiege._arrays.edges import ListEdges, NodeEdges
from netsiege._env.games import Games

from .ppo import Arrays

#: The logit of an action that the mask forbids.
FORBIDDEN = -1e9


@dataclasses.dataclass(frozen=True)
class Interface:
    """What one agent sees and plays. It is the only argument of a model's constructor."""

    side: str
    """`"blue"` or `"red"`."""
    observation: str
    """The layout, such as `"ranked:32"`."""
    shape: tuple[int, ...]
    """The shape of one observation."""
    actions: int
    """The number of actions, and so of logits."""
    kinds: int
    """The actions that each node has. They come last, node by node, after those on no node."""
    action_masks: bool
    """Whether it chooses only among the actions that the mask allows."""

    @classmethod
    def of(cls, games: Games, name: str) -> "Interface":
        side = games.all_sides[name]
        shape = side.observation_space(flatten=False, of_one_agent=True).shape
        kinds = max(step for _, step, _ in side.numbering.values())
        return cls(name, side.observation, shape, side.actions, kinds, side.has_masks)


@functools.cache
def _module_of(path: Path, _changed: int) -> ModuleType:
    """Runs a file, which can import its neighbours as a script can. It is run again if it changes."""
    spec: Any = importlib.util.spec_from_file_location(f"netsiege_model_{path.stem}", path)
    # Pickle and dataclasses look a class's module up by its name.
    sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
    sys.path += [str(path.parent)] * (str(path.parent) not in sys.path)
    spec.loader.exec_module(module)
    return module


def class_named(name: str) -> type[nn.Module]:
    file, _, wanted = name.rpartition(":")
    if not (file.endswith(".py") and wanted):
        raise ValueError(f"--model: expected FILE.py:CLASS, not {name!r}")
    if not (path := Path(file).resolve()).is_file():
        raise ValueError(f"--model: there is no file {file}")
    module = _module_of(path, path.stat().st_mtime_ns)
    classes = {
        own: each
        for own, each in vars(module).items()
        if isinstance(each, type) and issubclass(each, nn.Module)
    }
    if wanted not in classes:
        known = ", ".join(classes) or "none"
        raise ValueError(f"{file}: it has no torch.nn.Module called {wanted}; it has {known}")
    return classes[wanted]


def built(kind: type[nn.Module], interface: Interface) -> nn.Module:
    try:
        inspect.signature(kind).bind(interface)
    except TypeError:
        raise ValueError(
            f"{kind.__name__}: its constructor must take one argument, a netsiege.train.Interface"
        ) from None
    return kind(interface)


class Model:
    """Calls a module on one side's rows in some games. A row is one agent of one game."""

    def __init__(self, module: nn.Module, games: Games, interface: Interface) -> None:
        self.module, self._name, self.interface = module, type(module).__name__, interface
        self._side, side = games.all_sides[interface.side], interface.side
        unused = {"observation"} if interface.action_masks else {"observation", "action_mask"}
        fields = self._side.observations.fields.keys() - unused
        offered = {*fields, "memory", "adjacency", "edge_index"}
        _, *arguments = inspect.signature(module.forward).parameters.values()
        self._wanted = [each.name for each in arguments if each.name in offered]
        for each in arguments:
            is_optional = each.default is not each.empty or each.kind == each.VAR_KEYWORD
            if each.name not in offered and not is_optional:
                raise ValueError(
                    f"{self._name}.forward: it asks for {each.name}, but after the observation "
                    f"this game offers only {', '.join(sorted(offered))}"
                )
        #: The numbers that it carries from step to step for each row, or 0.
        self.memory_size = getattr(module, "memory_size", 0) if "memory" in self._wanted else 0
        if "memory" in self._wanted and not self.memory_size:
            raise ValueError(f"{self._name}: it takes a memory, so give it a memory_size")
        self._edges: Any = None
        if "adjacency" in self._wanted:
            if "focus_nodes" not in fields:
                raise ValueError(
                    f"{self._name}.forward: adjacency is for blue's focus and ranked lists; "
                    "with nodes or packed, ask for edge_index"
                )
            self._edges = ListEdges(games.description, games.networks)
        if "edge_index" in self._wanted:
            layout = self._side.observation
            self._edges = NodeEdges(games.description, games.networks, layout, side == "red")
        for_edges = ("graph", "focus_nodes", "decoy_edges") if self._edges else ()
        self._kept = sorted(fields & {*self._wanted, *for_edges, "action_mask"})

    def rows(self, observation: Any, info: Arrays, device: torch.device) -> Arrays:
        """All that `scores` needs of a step, from any library's arrays with any axes in front."""
        observation = torch.as_tensor(observation, device=device)
        count = observation.numel() // math.prod(self.interface.shape)
        rows = {"observation": observation.reshape(count, *self.interface.shape)}
        for name in self._kept:
            shape = self._side.observations.fields[name]["shape"][self._side.agents > 1 :]
            rows[name] = torch.as_tensor(info[name], device=device).reshape(count, *shape)
        if "adjacency" in self._wanted:
            rows["adjacency"] = self._edges(rows)
        return rows

    def scores(self, rows: Arrays, memory: Tensor) -> tuple[Tensor, Tensor]:
        """For each row, a logit for each action and then the value. Also the memory afterwards."""
        given = rows | {"memory": memory}
        if "edge_index" in self._wanted:
            given["edge_index"] = self._edges(rows["observation"], rows)["edge_index"]
        results = self.module(rows["observation"], **{name: given[name] for name in self._wanted})
        count = len(memory)
        expected = {"logits": (count, self.interface.actions), "value": (count,)}
        expected |= {"memory": (count, self.memory_size)} if self.memory_size else {}
        each = results if isinstance(results, tuple | list) else [results]
        found = [tuple(getattr(result, "shape", ())) for result in each]
        found[1:2] = [(count,)] if found[1:2] == [(count, 1)] else found[1:2]
        if found != [*expected.values()]:
            wanted = ", ".join(f"{name} {shape}" for name, shape in expected.items())
            raise ValueError(f"{self._name}.forward: it must return {wanted}, but gave {found}")
        scores = torch.cat([each[0].float(), each[1].float().reshape(count, 1)], 1)
        return scores, each[2].float() if self.memory_size else memory

    def blank_memory(self, rows: Arrays) -> Tensor:
        observation = rows["observation"]
        return torch.zeros(len(observation), self.memory_size, device=observation.device)

    def drawn(
        self, scores: Tensor, rows: Arrays, dice: torch.Generator | None = None
    ) -> tuple[Tensor, Tensor]:
        """Samples each row's actions without replacement, as the engine does. Also gives the logits."""
        logits = scores[:, :-1]
        if "action_mask" in rows:
            logits = logits.masked_fill(~rows["action_mask"], FORBIDDEN)
        # The best of these noisy logits are a sample (Gumbel), in the order of their drawing.
        noise = torch.empty_like(logits).exponential_(generator=dice).clamp_(min=1e-20).log()
        draws = self._side.actions_per_step
        best, actions = (logits - noise).topk(min(draws, logits.shape[1]))
        # Where no other action is allowed, the last one is repeated.
        last = (best > FORBIDDEN / 2).sum(1, keepdim=True).clamp(min=1) - 1
        return actions.gather(1, torch.arange(draws, device=last.device).minimum(last)), logits


def cleared(memory: Tensor, starts: Tensor) -> Tensor:
    """The memory with zeros for the rows of each game in which an episode starts."""
    by_game = memory.unflatten(0, (starts.numel(), -1))
    return by_game.masked_fill(starts.reshape(-1, 1, 1), 0).flatten(0, 1)
