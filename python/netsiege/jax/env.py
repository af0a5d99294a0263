"""One game, with the interface of Gymnax that PureJaxRL and rejax use."""

import dataclasses
import functools
import inspect
import json
import warnings
from typing import Any

import jax
import jax.numpy as jnp

from .. import _core
from .._arrays.layout import Arrays
from .._arrays.sides import LARGEST
from .._env import game
from .._env.make import make_vec, step_limit
from .._env.stepping import named_terms
from .engine import Engine

#: The keywords of `make_vec` that `make` takes beside those of a config.
_OTHER_KEYWORDS = {"config", "side", "flatten", "max_episode_steps", "reward_terms"}


@functools.partial(
    jax.tree_util.register_dataclass, data_fields=["record", "info"], meta_fields=["game"]
)
@dataclasses.dataclass(frozen=True)
class State:
    """All that decides how a game goes on, its random draws included."""

    record: jax.Array
    """The engine's own words. They differ between releases, and between the CPU and a GPU."""
    info: Arrays
    """What comes with the present observation, such as `action_mask`, `focus_nodes` and `graph`."""
    game: str
    """A digest of the game that this is a state of."""


@functools.partial(
    jax.tree_util.register_dataclass, data_fields=[], meta_fields=["max_steps_in_episode"]
)
@dataclasses.dataclass(frozen=True)
class Params:
    """What Gymnax's learners ask of a game's parameters. The game itself is settled by `make`."""

    max_steps_in_episode: int
    """No episode is longer."""


class Env:
    """One game. Get it from `make`, and play many at once with `jax.vmap`."""

    name = "netsiege"
    default_params: Params
    """The only parameters that `reset` and `step` take."""
    num_actions: int
    """How many actions there are to choose from."""

    def __init__(self, game: _core.Game, limit: int, reward_terms: bool, flatten: bool) -> None:
        self.engine, self._flatten = Engine(game, limit, reward_terms), flatten
        self._side, steps = self.engine.side, self.engine.description["max_steps"]
        self.default_params = Params(min(steps, limit or steps))
        self.num_actions = self._side.actions

    @functools.partial(jax.jit, static_argnums=0)
    def reset(self, key: jax.Array, params: Params | None = None) -> tuple[jax.Array, State]:
        """Starts a series of episodes.

        Args:
            key: It decides every random draw of the series. `jax.random.key(7)` gives the games of
                `netsiege.make` after `reset(seed=7)`.
            params: `default_params`, or `None`.

        Returns:
            The first observation, and the state.
        """
        self._check(params)
        words = jax.random.key_data(key)
        if words.ndim != 1:
            raise ValueError("key: reset takes one key; to start many games, use jax.vmap")
        seed = words[::-1] if len(words) == 2 else jax.random.bits(key, (2,), jnp.uint32)
        record, seen, _, _ = self.engine.reset(seed)
        observation, info = self._seen(seen)
        return observation, State(record, info, self.engine.digest)

    @functools.partial(jax.jit, static_argnums=0)
    def step(
        self, key: jax.Array, state: State, action: Any, params: Params | None = None
    ) -> tuple[jax.Array, State, jax.Array, jax.Array, Arrays]:
        """Plays one step. An episode that ends starts again within it.

        Args:
            key: It is not used, since the state has the random draws. So one state and one action
                always give the same result.
            state: What `reset` or `step` returned. It stays as it is.
            action: An action's number, or a pair of an `ActionKind` and a node. With several
                defenders or `actions_per_step`, there is one for each. A number that is negative,
                or past the last action, does nothing.
            params: `default_params`, or `None`.

        Returns:
            observation: What your side sees now.
            state: The state after the step.
            reward: Your side's reward for the step.
            done: Whether an episode has ended. The observation is then the next one's first.
            info: `won`, `terminated` and `truncated` tell how an episode has ended, and
                `episode_return` and `episode_length` are 0 unless one has. `discount` is 0 where
                the game is over, and otherwise 1. Under `max_episode_steps`, `final_obs` is the
                observation before any reset. `reward_terms=True` adds `reward_terms`.
        """
        self._check(params)
        if not isinstance(state, State) or state.game != self.engine.digest:
            raise ValueError("state: it is not one from this game's reset or step")
        if state.record.ndim != 1:
            raise ValueError("state: step takes that of one game; to play many, use jax.vmap")
        record, seen, final, outcome = self.engine.step(state.record, self._numbers(action))
        (observation, info), facts = self._seen(seen), self._side.outcomes.cut(outcome, jnp)
        reward, done = facts.pop("reward"), facts.pop("ended")
        facts |= named_terms(facts) | {"discount": 1 - facts["terminated"].astype(jnp.float32)}
        if final.size:
            facts["final_obs"] = jnp.where(done, self._seen(final)[0], observation)
        return observation, State(record, info, state.game), reward, done, facts

    def observation_space(self, params: Params | None = None) -> Any:
        """Returns a `Box` with the `shape` and `dtype` of an observation."""
        from .spaces import Box

        space = self._side.observation_space(self._flatten)
        return Box(0, space.high.max().item(), space.shape, space.dtype)

    def action_space(self, params: Params | None = None) -> Any:
        """Returns a `Discrete` with `n` actions. Its `shape` is that of a step's action numbers."""
        from .spaces import Discrete

        space = Discrete(self.num_actions)
        space.shape = self._side.shape[1:]
        return space

    @property
    def config(self) -> dict[str, Any]:
        """The game as plain data, which `make` and `make_vec` take as `config`."""
        return json.loads(self.engine.source[0].config())

    def _check(self, params: Params | None) -> None:
        if params is not None and params != self.default_params:
            raise ValueError(
                "params: only default_params can be played; to change the game, give make "
                "overrides or max_episode_steps"
            )

    def _numbers(self, action: Any) -> jax.Array:
        action, shape = jnp.asarray(action), self._side.shape[1:]
        if action.shape not in (shape, (*shape, 2)):
            raise ValueError(
                f"action: it has the shape {action.shape}, not {shape} or, as pairs, {(*shape, 2)}"
            )
        numbers = self._side.numbers(action[None], jnp, jnp.asarray(self._side.pairs))
        return (numbers.clip(-1, LARGEST) if numbers.itemsize == 8 else numbers).astype(jnp.int32)

    def _seen(self, row: jax.Array) -> tuple[jax.Array, Arrays]:
        info = self._side.observations.cut(row, jnp)
        observation = info.pop("observation")
        return observation.ravel().astype(jnp.float32) if self._flatten else observation, info

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Env) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def _identity(self) -> tuple[str, bool]:
        """Equal games share what JAX has compiled for them."""
        return self.engine.digest, self._flatten

    def __reduce__(self) -> tuple[Any, ...]:
        return Env, (*self.engine.source, self._flatten)

    def __deepcopy__(self, _: Any) -> "Env":
        return self

    def __repr__(self) -> str:
        nodes, layout = self.engine.description["nodes"], self._side.observation
        return f"<netsiege.jax.Env: {nodes} nodes, {layout} and {self.num_actions} actions>"


def make(network: Any = None, game_mode: Any = None, **options: Any) -> Env:
    """Builds one game, whose `reset` and `step` are pure functions.

    They run where JAX runs: through CUDA on an NVIDIA card, or on the CPU.

    Args:
        network: As for `make_vec`. From a pool, every episode draws a network.
        game_mode: As for `make_vec`.
        **options: The keywords of `make_vec` that describe the game, such as `task`, `observation`
            and `overrides`, and also `flatten`, `max_episode_steps` and `reward_terms`. The
            opponent must be a built-in one.

    Raises:
        ValueError: An argument or a file is wrong. The message names the place and the cause.
    """
    keywords = inspect.signature(make_vec).parameters
    given = dict.fromkeys(keywords) | {"network": network, "game_mode": game_mode} | options
    taken = keywords.keys() & {*_core.Game.keys(), *_OTHER_KEYWORDS}
    for key in options.keys() - taken:
        advice = "; jax.vmap plays many games" * (key == "num_envs")
        raise TypeError(f"netsiege.jax.make takes no keyword {key!r}{advice}")
    if given["pool"] not in (None, "redraw"):
        raise ValueError('pool: a lone game has no place in a batch, so it takes only "redraw"')
    env = Env(
        game.settled(given | {"pool": "redraw"}, 1, None),
        step_limit(given["max_episode_steps"]),
        bool(given["reward_terms"]),
        bool(given["flatten"]),
    )
    for warning in env.engine.warnings:
        warnings.warn(warning, stacklevel=2)
    return env
