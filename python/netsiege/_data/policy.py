"""Neural policies that run inside the engine."""

import dataclasses
import json
import math
import os
from typing import Any

import numpy as np

from .. import _core
from .._env.games import games_of

Path = str | os.PathLike[str]


@dataclasses.dataclass
class Held:
    """What the package holds for a policy. It is not for users."""

    core: _core.Policy
    #: The weights as one CUDA tensor. While there is one, those of `core` may not be filled.
    on_gpu: Any = None
    #: The game that it was made in, until `core` has it. That takes a digest of every network.
    game: _core.Game | None = None

    def filled(self) -> _core.Policy:
        """The engine's policy, with its weights on the host."""
        if self.on_gpu is not None:
            self.core, self.on_gpu = self.core.with_parameters(self.on_gpu.cpu().numpy()), None
        return self.core

    def whole(self) -> _core.Policy:
        """The engine's policy, with its weights and its game."""
        if self.game is not None:
            self.core, self.game = self.core.with_origin(self.game.shareable(), "null"), None
        return self.filled()


class Policy:
    """A neural network that plays inside the engine, on the device that plays the games.

    Make one with `from_torch` or `from_sb3`, or read one with `load`. Then give it to
    `env.evaluate`, `env.rollout`, `netsiege.record` or `netsiege.view`. A policy never changes: it
    holds a copy of the weights as they were when it was made.

    It plays the side of the environment that it was made from: red, or every defender.
    It knows the observation and the actions that it was made for, and a game that has others
    refuses it. With a `focus:K` observation, these are the same on a network of any size.
    """

    def __init__(
        self, core: _core.Policy, on_gpu: Any = None, game: _core.Game | None = None
    ) -> None:
        self.held, self._design = Held(core, on_gpu, game), json.loads(core.design())

    @classmethod
    def load(cls, path: Path) -> "Policy":
        """Reads a policy file. The file holds only numbers and text, so no code is run.

        Raises:
            ValueError: The file is damaged, is no policy, or comes from a later version.
        """
        return cls(_core.Policy.load(path))

    @classmethod
    def pretrained(cls, task: str) -> "Policy":
        """Returns a task's best trained defender, which comes with netsiege.

        Raises:
            ValueError: There is no such task.
        """
        return trained(f"pretrained:{task}")

    @classmethod
    def from_torch(
        cls, module: Any, env: Any, *, value: Any = None, masks: bool | None = None
    ) -> "Policy":
        """Copies a PyTorch network into a policy.

        The copy is checked against the network's own outputs. This is cheap enough to do after
        every update: a network without hooks is checked only the first time, and from then on
        weights that are on the GPU stay there.

        Args:
            module: A `torch.nn.Sequential` of `Linear`, `ReLU` and `Tanh` layers. It takes the
                flattened observation, as floats, and its last layer gives a logit for each action.
                The networks of `netsiege.train` are taken too.
            env: An environment with the observation and actions that the network is for.
            value: A `Linear` layer with one output, which reads what the last layer reads and
                estimates the return that is still to come.
            masks: Whether the policy chooses only among the actions that the action mask allows.
                By default it does if `env` has masks.

        Raises:
            ValueError: The engine would compute something else, or the network does not fit `env`.
        """
        from .importing import copy_of

        game, has_masks = interface(env)
        core, on_gpu = copy_of(module, value, game, has_masks if masks is None else bool(masks))
        return cls(core, on_gpu, games_of(env).game)

    @classmethod
    def from_sb3(cls, model: Any, env: Any) -> "Policy":
        """Copies the actor of a Stable-Baselines3 model into a policy, without a value head.

        Args:
            model: A PPO, A2C, DQN or MaskablePPO model with an `MlpPolicy`. The policy from a DQN
                is greedy, and the one from a MaskablePPO obeys action masks.
            env: An environment with the observation and actions that the model was trained on.
                For an agent that was trained in YAWNING-TITAN, that has `observation="yt"`.

        Raises:
            ValueError: The model computes something that a policy can't, or does not fit `env`.
        """
        from .importing import copy_of_actor

        return cls(copy_of_actor(model, interface(env)[0]), game=games_of(env).game)

    def save(self, path: Path) -> None:
        """Writes a policy file, whole or not at all. A greedy policy stays greedy."""
        self.held.whole().save(path)

    def greedy(self, on: bool = True) -> "Policy":
        """Returns the same policy, playing its best action at every step and not a sampled one."""
        return Policy(self.held.core.greedy(on), self.held.on_gpu, self.held.game)

    def logits(self, observation: Any) -> np.ndarray:
        """Scores every action, with the engine's own code for the CPU. No mask is applied.

        Args:
            observation: One observation, or an array of them with any axes in front.

        Returns:
            The same axes in front, and then a logit for each action. The chance that an action is
            sampled is the softmax of its logit.
        """
        given = observation.detach().cpu() if hasattr(observation, "detach") else observation
        given, shape = np.asarray(given, np.float32), tuple(self._design["game"]["shape"])
        fitting = [
            each for each in (shape, (math.prod(shape),)) if given.shape[-len(each) :] == each
        ]
        if not fitting:
            raise ValueError(f"observation: the policy takes the shape {shape}, not {given.shape}")
        logits = self.held.filled().logits(given.reshape(-1, math.prod(shape)))
        return logits.reshape(*given.shape[: -len(fitting[0])], logits.shape[1])

    @property
    def observation(self) -> str:
        """The observation that it was made for, as `make_vec` takes it."""
        return self._design["game"]["observation"]

    @property
    def side(self) -> str:
        """The side that it was made for, `"blue"` or `"red"`."""
        return self._design["game"].get("side", "blue")

    @property
    def action_masks(self) -> bool:
        """Whether it obeys action masks, and so needs an environment that has them."""
        return self._design["masks"]

    @property
    def config(self) -> dict[str, Any] | None:
        """The game that it was made for, as `make_vec(config=...)` takes it. It names a network
        file only by its name and digest. A policy file of version 1 has `None`."""
        return json.loads(self.held.whole().game())

    @property
    def training(self) -> dict[str, Any] | None:
        """The trainer's settings and the steps that it played, or `None` if it was imported."""
        return json.loads(self.held.core.training())

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (self.held.whole().to_file(),)

    def __repr__(self) -> str:
        kind, actions = self._design["architecture"]["kind"], self._design["game"]["actions"]
        greedy = ", greedy" if self.held.core.is_greedy() else ""
        seen = "red's " * (self.side == "red") + self.observation
        return f"<netsiege.Policy: {kind} for {seen} and {actions} actions{greedy}>"


def _unpickled(file: bytes) -> Policy:
    return Policy(_core.Policy.from_file(file))


def interface(env: Any) -> tuple[dict[str, Any], bool]:
    """The observation and actions of an environment or its wrapper, and whether it has masks."""
    games = games_of(env)
    if not isinstance(games.engine, _core.Batch):
        raise TypeError(f"env: expected one from make_vec, make or sb3.VecEnv, not {env!r}")
    return json.loads(games.interface), games.side.has_masks


def trained(policy: Policy | Path, game: _core.Game | None = None) -> Policy:
    """A `Policy`, the one in a file, or the `pretrained` one of a game."""
    if isinstance(policy, str | os.PathLike):
        core = _core.Policy.named(os.fspath(policy), game)
        policy = Policy(core) if core else policy
    if not isinstance(policy, Policy):
        raise TypeError(f"policy: expected a netsiege.Policy or a file's path, not {policy!r}")
    return policy


def filled(policy: Policy) -> _core.Policy:
    return policy.held.filled()


def engine_policy(policy: Any, keyword: str = "policy") -> "str | _core.Policy | None":
    """A name, a path or a `Policy` as the engine takes it, or None for a function."""
    if isinstance(policy, str | os.PathLike):
        return os.fspath(policy)
    if not (isinstance(policy, Policy) or callable(policy)):
        raise TypeError(
            f"{keyword}: expected a name, a file's path, a netsiege.Policy or a function, "
            f"not {type(policy).__name__}"
        )
    return None if callable(policy) else filled(policy)
