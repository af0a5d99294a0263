"""A user's own module as a player, and the file that keeps its weights."""

import copy
import dataclasses
import json
import os
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from netsiege import _core
from netsiege._env.binding import Unbound
from netsiege._env.games import Games, games_of

from .model import Interface, Model, built, class_named, cleared

_FORMAT, _VERSION = "netsiege-model", 1


def arrays_of(tensors: dict[str, Tensor]) -> dict[str, np.ndarray]:
    return {name: each.detach().float().cpu().numpy() for name, each in tensors.items()}


def fill(tensors: dict[str, Tensor], arrays: dict[str, np.ndarray], source: Any) -> None:
    """Copies stored numbers into a module's tensors, if they are the same tensors."""
    for name in sorted(tensors.keys() | arrays.keys()):
        sizes = [arrays[name].size if name in arrays else 0]
        sizes += [tensors[name].numel() if name in tensors else 0]
        if sizes[0] != sizes[1]:
            raise ValueError(
                f"{source}: it has {sizes[0]} numbers for {name}, but the class now has {sizes[1]}"
            )
    for name, array in arrays.items():
        tensors[name].copy_(torch.from_numpy(array).view_as(tensors[name]))


class ModelPolicy(Unbound):
    """A `torch.nn.Module` of your own, as the trainer's `--model` takes it, that samples its actions.

    Give it to `env.evaluate`, `netsiege.score`, `netsiege.record` or `netsiege.view`, or to
    `make_vec` as the opponent. Each of those plays a copy, with a memory of its own.

    Args:
        module: The module, which is copied.
        interface: What it was built for.
    """

    module: nn.Module
    """The copy that it holds."""
    config: dict[str, Any] | None = None
    """The game that it was trained in, if it came from a file."""

    def __init__(self, module: nn.Module, interface: Interface) -> None:
        self.module, self.interface = copy.deepcopy(module).eval(), interface
        self.side, self.observation = interface.side, interface.observation

    @classmethod
    def load(cls, path: str | os.PathLike[str], model: str | type[nn.Module]) -> "ModelPolicy":
        """Reads the weights that the trainer saved. The file holds no code, so you name the class.

        Args:
            path: The trainer's `--out`.
            model: The class, or `"FILE.py:CLASS"`.

        Raises:
            ValueError: The file is damaged, or holds the weights of another class.
        """
        try:
            about, arrays, is_whole = _core.parse_vectors(Path(path).read_bytes())
        except ValueError as error:
            raise ValueError(f"{path}: {error}".replace("checkpoint", "model")) from None
        if about.get("format") != _FORMAT:
            raise ValueError(f"{path}: this is not the file of a model; Policy.load reads others")
        if about.get("version") != str(_VERSION):
            raise ValueError(f"{path}: a later netsiege wrote this file; upgrade to read it")
        if not is_whole:
            raise ValueError(f"{path}: this file is damaged: its contents do not match its digest")
        stored = json.loads(about["interface"])
        interface = Interface(**stored | {"shape": tuple(stored["shape"])})
        policy = cls(
            built(class_named(model) if isinstance(model, str) else model, interface), interface
        )
        fill(policy.module.state_dict(), arrays, path)
        policy.config = json.loads(about["config"])
        return policy

    def save(
        self, path: str | os.PathLike[str], config: str = "null", training: str = "null"
    ) -> None:
        """Writes the weights as safetensors, whole or not at all, with two texts of JSON."""
        about = {"format": _FORMAT, "version": str(_VERSION), "class": type(self.module).__name__}
        about |= {"interface": json.dumps(dataclasses.asdict(self.interface))}
        about |= {"config": config, "training": training}
        _core.save_vectors(path, about, arrays_of(self.module.state_dict()))

    def playing(self, env: Any) -> "Player":
        """Returns a function `(observation, info)` that gives actions, for a loop of your own.

        Its memory is cleared where `info["episode_start"]` is true, so add that key.
        """
        return self.bound_to(games_of(env), self.side)

    def bound_to(self, games: Games, side: str) -> "Player":
        for part, own in vars(Interface.of(games, side)).items():
            # One that was made without masks does not look at them.
            if (made_for := getattr(self.interface, part)) != own and made_for is not False:
                raise ValueError(f"{self}: its {part} is {made_for}, but this game's is {own}")
        player = Player(
            Model(copy.deepcopy(self.module), games, self.interface), games.all_sides[side].shape
        )
        if side not in games.sides and isinstance(games.opponent, Player):
            player.take_over_from(games.opponent)
        return player

    def __call__(self, observation: Any, info: dict[str, Any]) -> Any:
        raise TypeError(f"{self} must know its games; call the function that playing(env) returns")

    def __repr__(self) -> str:
        return f"<netsiege.train.ModelPolicy: {type(self.module).__name__} for {self.observation}>"


class Player:
    """A model in play. `shape` is that of a whole batch's actions."""

    def __init__(self, model: Model, shape: tuple[int, ...]) -> None:
        self.model, self._shape = model, shape
        self.memory: Tensor | None = None
        self.dice: torch.Generator | None = None

    def take_over_from(self, earlier: "Player") -> None:
        """An opponent is replaced in the middle of episodes, so one of its class keeps the memory."""
        if type(earlier.model.module) is type(self.model.module):
            self.memory, self.dice = earlier.memory, earlier.dice

    @torch.no_grad()
    def __call__(self, observation: Any, info: dict[str, Any]) -> Any:
        model, is_tensor = self.model, isinstance(observation, Tensor)
        home = next(model.module.parameters()).device
        device = observation.device if is_tensor else home
        if device != home:
            model.module.to(device)
        rows = model.rows(observation, info, device)
        if self.memory is None:
            # With this seed, the same games get the same actions.
            self.memory, self.dice = (
                model.blank_memory(rows),
                torch.Generator(device).manual_seed(0),
            )
        if model.memory_size:
            self.memory = cleared(
                self.memory, torch.as_tensor(info["episode_start"], device=device)
            )
        scores, self.memory = model.scores(rows, self.memory)
        actions = model.drawn(scores, rows, self.dice)[0].reshape(self._shape)
        return actions if is_tensor else actions.cpu().numpy()
