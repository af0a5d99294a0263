"""The games behind an environment. Every kind of environment only presents what this gives."""

import contextlib
import dataclasses
import functools
import json
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._arrays import best_transport
from .._arrays.layout import Arrays
from .._arrays.sides import Side
from .._arrays.transport import Frame, Transport
from .arguments import choice, seeds_of, whole
from .binding import bound
from .seeds import Seed


class Unopened(NamedTuple):
    """What a batch in this process is opened from, and a copy of it again."""

    game: _core.Game
    #: How it is run: the fields of `Running` in `python/src/batch.rs`.
    running: dict[str, Any]


@dataclasses.dataclass(frozen=True)
class Conventions:
    """The form in which the caller gets results. `make_vec` explains each keyword."""

    output: str
    copy: bool
    action_format: str
    episode_statistics: bool
    terminate_on_win: bool
    flatten: bool
    render_mode: str | None = None
    #: Whether arrays come in a dictionary of sides, as they do from `make_multi`.
    by_side: bool = False

    def __post_init__(self) -> None:
        choice("action_format", self.action_format, "index", "pairs")
        choice("render_mode", self.render_mode or "rgb_array", "rgb_array")


class Games:
    """A batch in this process or a server's rank, with its arrays by side. It is not for users.

    Where a Python function is the opponent, the engine waits for both sides' actions, and this
    class asks the function for the other side's.
    """

    def __init__(
        self,
        source: "Unopened | _core.Client",
        conventions: Conventions,
        opposed: tuple[str, Callable] | None = None,
    ) -> None:
        """`opposed` is the caller's side and the function that plays the other, if one does."""
        #: The game in play, and how it is run. A server keeps both to itself.
        self.game: Any
        self.running: Any
        self.game, self.running = source if isinstance(source, Unopened) else (None, None)
        self.conventions, self._opposed = conventions, opposed
        output = conventions.output
        self.engine: Any = source
        if self.game:
            self.engine = _core.Batch(self.game, self.running)
        description, tables = self.engine.describe()
        #: `docs/serving.md` lists its keys.
        self.description: dict[str, Any] = json.loads(description)
        #: Whether the engine waits for both sides' actions, and so can't play by itself.
        self.plays_both = len(tables) > 1
        self.envs, as_pairs = self.description["envs"], conventions.action_format == "pairs"
        each = (
            Side(json.loads(own), at, self.envs, as_pairs, self.plays_both) for own, at in tables
        )
        self.all_sides = sides = {side.name: side for side in each}
        #: Those that the caller plays, and the first of them.
        self.sides = {opposed[0]: sides[opposed[0]]} if opposed else sides
        self.side = next(iter(self.sides.values()))
        has_finals = self.description["autoreset"] == "same_step"
        form = {"copy": conventions.copy, "ragged": not conventions.by_side}
        transport, self.path_reason = best_transport(
            self.engine, sides, has_finals, output=output, **form
        )
        self._transport: Transport | None = transport
        self.path = transport.path
        self.seed = Seed.given(self.description["seed"])
        #: The latest step's rewards and flags. Rewards are red's if the caller plays only red.
        self.outcome: Arrays = {}
        self._seen: dict[str, Arrays] | None = None
        self._sent: Arrays = {}
        self._is_pending = False
        self._read_only_for: str | None = None
        self._compiled = None
        if output == "torch":
            from .compiled import CompiledStep

            self._compiled = CompiledStep(self)
        self.opponent: Callable | None = None
        if opposed:
            self.oppose(opposed[1])

    def oppose(self, function: Callable) -> None:
        """Lets a function play the side that the caller does not."""
        (other,) = self.all_sides.keys() - self.sides.keys()
        self.opponent, self._opposed = bound(function, self, other), (self.side.name, function)

    def transport(self, changes: bool = False) -> Transport:
        """Say if you will change the games."""
        if self._transport is None:
            raise RuntimeError("the environment is closed")
        if changes and self._read_only_for:
            raise RuntimeError(
                f"{self._read_only_for}: a policy may ask the environment questions while it is "
                "being played, but may not change it"
            )
        return self._transport

    def _idle(self, changes: bool, needs_batch: bool = True) -> Transport:
        transport = self.transport(changes)
        if needs_batch and not self.game:
            raise RuntimeError(
                "a server shares only observations and outcomes; use make_vec for this"
            )
        if self._is_pending:
            raise RuntimeError("the last step has not been received; call recv or reset")
        return transport

    def batch(self, changes: bool = False) -> _core.Batch:
        """The engine's batch, once nothing else is using it. Say if you will change the games."""
        self._idle(changes).wait_for_learner()
        self._seen = None if changes else self._seen
        return self.engine

    def settle(self, changes: bool = False) -> None:
        """Finishes any step that was sent, and waits until the learner has read what it gave."""
        transport = self.transport(changes)
        if self._is_pending:
            self._receive()
        transport.wait_for_learner()

    @functools.cached_property
    def networks(self) -> list[_core.Network]:
        return self.game.networks()

    @functools.cached_property
    def interface(self) -> str:
        """What a policy for the caller's side sees and plays, as JSON. Asking may wait for the GPU."""
        return _core.Policy.interface_of(self.engine, self.side.name == "red")

    def from_host(self, array: np.ndarray) -> Any:
        return self.transport().from_host(array)

    def draw_seed(self) -> None:
        """Starts the games from fresh entropy. Unlike `reset`, it reads nothing back."""
        self.seed = Seed.drawn()
        self.batch(changes=True).reset(np.ones(self.envs, bool), self.seed.number)
        self.engine.wait()

    def reset(self, mask: np.ndarray, given: Any) -> Frame:
        """`given` is a seed, a list of them, or None."""
        self.settle(changes=True)
        if isinstance(given, Sequence) or np.ndim(given) > 0:
            seeds = seeds_of(given, self.envs)
            self.batch().reset_each(mask, seeds)
            if used := [each for each in seeds if each is not None]:
                self.seed = Seed(-1, np.random.default_rng(used))
            self.seed.unplayed = None
        else:
            number = None if given is None else whole("seed", given)
            self.seed, number = self.seed.at_reset(number, bool(mask.all()))
            self.engine.reset(mask, number)
        return self._receive()

    def restore(self, snapshot: _core.Snapshot, envs: list[int]) -> None:
        self.batch(changes=True).restore(snapshot, envs)
        self.seed.unplayed, self.seed.is_borrowed = None, False

    def observe(self) -> Frame:
        self.settle()
        self.engine.observe()
        return self._receive()

    def seen(self) -> dict[str, Arrays]:
        """What each side sees now. It is read again only if the games have changed."""
        return self.transport().unseen_by_python() or self._seen or self.observe().seen

    def send(self, actions: Arrays, overlap: bool) -> None:
        """Starts a step, given the actions of each side that the caller plays."""
        transport = self._idle(changes=True, needs_batch=False)
        if self.opponent:
            # Wrong actions are refused before the opponent, which may have a memory, is asked.
            own, seen = actions[self.side.name], self.seen()
            self.side.check(own if hasattr(own, "shape") else np.asarray(own))
            (other,) = seen.keys() - self.sides.keys()
            info = seen[other] | {"episode_start": seen["red"]["progress"] == 0}
            with self.read_only(other):
                actions = actions | {other: self.opponent(info.pop("observation"), info)}
        transport.send(actions, overlap)
        self._sent, self._is_pending, self.seed.unplayed = actions, True, None

    def last_sent(self) -> np.ndarray:
        """Every agent's action in the latest step, as the engine was given it."""
        return self.transport().numbers_on_host(self._sent)

    def receive(self) -> Frame:
        """Waits for the step that `send` started."""
        if not self._is_pending:
            raise RuntimeError("recv needs a send before it")
        return self._receive()

    def _receive(self) -> Frame:
        # After Ctrl-C the answer is still to come. After an error it is not.
        self._is_pending, self._seen = True, None
        try:
            self._seen, self.outcome, final = self.transport().receive()
        except Exception:
            self._is_pending = False
            raise
        self._is_pending = False
        if self.plays_both and self.side.name == "red":
            amounts = ("reward", "episode_return")
            self.outcome = self.outcome | {name: 0 - self.outcome[name] for name in amounts}
        return Frame(self._seen, self.outcome, final)

    def step(self, actions: Arrays, keeps: bool = True) -> Frame:
        """The CUDA graphs of `torch.compile` let nobody keep a tensor, so its operator `keeps` none."""
        if keeps and self._compiled and self._compiled.is_wanted():
            return self._compiled([actions[side] for side in self.sides], self.transport())
        self.send(actions, overlap=False)
        frame = self._receive()
        if not keeps:
            self._seen, self.outcome, self._sent = None, {}, {}
        return frame

    def roll_out(self, policy: _core.Policy, weights: Any, steps: int) -> Arrays:
        transport = self._idle(changes=True)
        if self.plays_both:
            raise ValueError(
                "rollout: Python plays both sides of this game, and a rollout runs wholly in the "
                "engine; give the opponent as a built-in, a file or a Policy"
            )
        arrays = transport.roll_out(policy, weights, steps)
        self._seen = self.seed.unplayed = None
        return arrays

    def actions_of(self, policy: "str | _core.Policy", name: str) -> Any:
        """What a policy in the engine would play now for one side, in the action space's form."""
        numbers, side = self.batch().policy_actions(policy, name == "red"), self.sides[name]
        return self.from_host(side.offered(numbers.astype(np.int64).reshape(side.shape)))

    @contextlib.contextmanager
    def read_only(self, caller: str) -> Iterator[None]:
        """Refuses every change meanwhile, in the name of the call that is playing a user's policy."""
        before, self._read_only_for = self._read_only_for, caller
        try:
            yield
        finally:
            self._read_only_for = before

    @contextlib.contextmanager
    def preserved(self) -> Iterator[None]:
        """Afterwards no episodes are counted, and the games and their random stream are as before."""
        self.settle(changes=True)
        everyone, seed = list(range(self.envs)), dataclasses.replace(self.seed)
        snapshot = self.batch().snapshot(everyone)
        try:
            yield
        finally:
            self.settle()
            self.engine.count_episodes(0)
            self.restore(snapshot, everyone)
            self.seed = seed

    def close(self) -> None:
        if self._transport:
            self.transport(changes=True).close()
        self._transport, self._seen, self.outcome, self._sent = None, None, {}, {}

    def __getstate__(self) -> tuple[Any, ...]:
        if not self.game:
            raise TypeError("a server's environment can't be copied; connect again instead")
        snapshot = self.batch().snapshot(list(range(self.envs)))
        arguments = Unopened(self.game, self.running), self.conventions, self._opposed
        return arguments, snapshot, self.batch().graph_weights(), self.seed

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        arguments, snapshot, graph_weights, seed = state
        Games.__init__(self, *arguments)
        self.restore(snapshot, list(range(self.envs)))
        if graph_weights is not None:
            self.engine.set_graph_weights(graph_weights)
        self.seed = dataclasses.replace(seed, is_borrowed=seed.is_drawn)
        if seed.unplayed is not None:
            self.draw_seed()

    def agents(self) -> dict[str, tuple[str, int]]:
        """The side of each agent that the caller plays, and its number there, by its name."""
        each = ((name, at) for name, side in self.sides.items() for at in range(side.agents))
        return {f"{name}_{at}": (name, at) for name, at in each}

    def summary(self, **first: Any) -> str:
        """What stands between the brackets of an environment's `repr`."""
        description, side = self.description, "both" if len(self.sides) > 1 else self.side.name
        played_on = "networks" if description["networks"] > 1 else "network"
        facts = first | {key: description[key] for key in (played_on, "nodes", "game_mode")}
        facts |= {"observation": self.side.observation, "actions": self.side.actions}
        facts |= {"side": side} if side != "blue" else {}
        several = "defenders" if description["views"] > 1 else "actions_per_step"
        facts |= {several: description["defenders"]} if description["defenders"] > 1 else {}
        if opponent := self.opponent or (self.game and self.game.opponent()):
            facts["blue" if side == "red" else "red"] = opponent
        facts |= {"device": description["device"]} | ({} if self._transport else {"closed": True})
        return ", ".join(f"{key}={value!r}" for key, value in facts.items())


def games_of(env: Any) -> Games:
    """Those behind any of our environments and adapters, or behind a wrapper of one."""
    inner = getattr(env, "unwrapped", env)
    games = getattr(getattr(inner, "batch", inner), "games", None)
    if not isinstance(games, Games):
        raise TypeError(f"env: expected one of netsiege's environments, not {env!r}")
    return games
