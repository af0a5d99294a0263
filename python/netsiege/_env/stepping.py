"""The half of a vector environment that Gymnasium defines: spaces, resets and steps."""

import functools
import warnings
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space

from .. import _core
from .._arrays.layout import Arrays
from .._arrays.transport import Frame
from .actions import ActionKind, RedActionKind
from .arguments import mask_of
from .games import Games
from .seeds import SeededByGames

Info = dict[str, Any]
#: The arrays of an outcome that `info` gives as dictionaries, and the keys of those.
_TERMS = {"reward_terms": _core.REWARD_TERMS, "red_action": ("action", "kind", "node")}


def named_terms(outcome: Arrays) -> Info:
    return {
        key: {name: outcome[key][..., at] for at, name in enumerate(names)}
        for key, names in _TERMS.items()
        if key in outcome
    }


class Stepping(SeededByGames, gymnasium.vector.VectorEnv):
    """All that works alike for a batch in this process and for a server's rank."""

    num_envs: int
    """The number of games that are played side by side."""
    num_nodes: int
    """The number of nodes in the largest network."""
    num_slots: int
    """The places kept for decoys. In arrays over nodes they follow the real nodes."""
    num_defenders: int
    """The number of defenders in each game."""
    actions_per_step: int
    """The number of actions that a lone defender plays in each step."""
    side: str
    """The side that you play: `"blue"`, `"red"` or, in a `MultiEnv`, perhaps `"both"`."""
    action_numbers: dict[ActionKind | RedActionKind | str, tuple[int, ...]]
    """For each kind of action that is on: its first number, the step to its next, and how many.
    One that your own rules add goes by its name. The actions are red's if you play only red."""

    def __init__(self, games: Games) -> None:
        self.games, description = games, games.description
        self.side = "both" if len(games.sides) > 1 else games.side.name
        if self.side == "both" and not games.conventions.by_side:
            self.close()
            raise ValueError(
                'red: "agent" has you play both sides, which takes make_multi; '
                'to play only red, pass side="red"'
            )
        self.num_envs, self.num_defenders = games.envs, description["views"]
        self.actions_per_step = description["defenders"] // self.num_defenders
        self.num_nodes, self.num_slots = description["nodes"], description["slots"]
        kinds = RedActionKind if self.side == "red" else ActionKind
        self.action_numbers = {
            games.side.own_kinds.get(kind) or kinds(kind): at
            for kind, at in games.side.numbering.items()
        }
        self.render_mode = games.conventions.render_mode
        self.metadata = {
            "autoreset_mode": AutoresetMode[description["autoreset"].upper()],
            "render_modes": ["rgb_array"],
            "render_fps": 10,
        }
        self.single_observation_space, self.single_action_space = self._single_spaces()
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    @property
    def path(self) -> str:
        """`"cuda"` if arrays stay in GPU memory, or `"host"` if they pass through main memory."""
        return self.games.path

    @property
    def path_reason(self) -> str:
        """Why `path` is not `"cuda"`, or an empty string if it is."""
        return self.games.path_reason

    @property
    def device_name(self) -> str:
        """The GPU that plays the games, or `CPU` and its number of threads."""
        return self.games.description["device"]

    @property
    def api(self) -> str | None:
        """How the GPU is driven, `"cuda"` or `"wgpu"`, or `None` on the CPU."""
        return self.games.description["api"]

    @functools.cached_property
    def observation_space(self) -> spaces.Space:  # type: ignore[override]
        """The space of a whole batch of observations. `single_observation_space` is one game's."""
        # Made on demand: a batched `Box` takes four times the memory of the observations.
        return batch_space(self.single_observation_space, self.num_envs)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[Any, Info]:
        """Starts a new episode in every environment.

        Args:
            seed: With one number, each environment starts the games that this seed gives to its
                position in the batch. With a list, each starts the games of its own seed, wherever
                it stands, though in a fixed pool it keeps its network. With `None`, alone or in the
                list, an environment goes on to its next episode.
            options: `{"reset_mask": mask}` resets only where the boolean array `mask` is true.
                Any other key gets a warning.

        Returns:
            The observations, and the `info` dictionary that `step` describes.
        """
        others = dict(options or {})
        given = others.pop("reset_mask", np.ones(self.num_envs, bool))
        mask = mask_of("reset_mask", given, self.num_envs)
        if others:
            warnings.warn(
                f"reset ignores the options {list(others)}; the only one is 'reset_mask'",
                stacklevel=2,
            )
        return self._observed(self.games.reset(mask, seed).seen)

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, Info]:
        """Plays one step of every game: red acts, and then blue does.

        Args:
            actions: One action number for each environment, or an `[envs, 2]` array of pairs. A
                pair is an `ActionKind` and a node. A number past the last action does nothing.
                With several defenders, or several `actions_per_step`, an axis for them follows the
                one for environments.

        Returns:
            observation: What your side sees now.
            reward: Your side's reward for this step. Red's is minus blue's.
            terminated: True where the game is over, whether blue has won or lost.
            truncated: True where `max_episode_steps` has cut off a game that was not over.
            info: `_won` is true where an episode has just ended, and `won` where blue has just won
                it. Small arrays come with the observation, such as `graph`, the network in play.
                The options of `make_vec` add `action_mask`, `reward_terms`, `episode` and
                `final_obs`.

        Raises:
            ValueError: The actions have the wrong shape, or one is negative. Nothing is played.
        """
        return self._results(self.games.step(self._by_side(actions)))

    def send(self, actions: Any) -> None:
        """Starts a step and returns at once, so that you can work while it is played.

        Args:
            actions: As for `step`. Call `recv` before you send again.
        """
        self.games.send(self._by_side(actions), overlap=True)

    def recv(self) -> tuple[Any, Any, Any, Any, Info]:
        """Waits for the step that `send` started, and returns what `step` would."""
        return self._results(self.games.receive())

    def observe(self) -> tuple[Any, Info]:
        """Returns the present observations and their `info`, without a step or a reset."""
        return self._observed(self.games.observe().seen)

    def action_masks(self) -> Any:
        """Says which actions would do something now. It needs `action_masks=True`.

        Returns:
            A boolean array `[envs, actions]`, or `[envs, defenders, actions]` for several. It is
                the latest `info["action_mask"]`, not a copy.
        """
        if not self.games.side.has_masks:
            raise RuntimeError("make the environment with action_masks=True")
        return self._info(self.games.seen())["action_mask"]

    def synchronize(self) -> None:
        """Waits until the device has finished all its work, as a timer needs.

        Raises:
            ValueError: An action that was given in GPU memory was negative.
        """
        self.games.settle()
        if self.games.game:
            self.games.engine.wait()

    def close_extras(self, **kwargs: Any) -> None:
        """Frees the device's memory. Gymnasium's `close` calls this."""
        # A copy whose unpickling failed has no games, and is still closed when it is collected.
        if hasattr(self, "games"):
            self.games.close()

    def _results(self, frame: Frame) -> tuple[Any, Any, Any, Any, Info]:
        observation, info = self._observed(frame.seen)
        reward, endings = self._paid(frame.outcome["reward"]), self._endings(frame.outcome)
        return observation, reward, *endings, info | self._facts(frame)

    def _facts(self, frame: Frame) -> Info:
        """What `info` says about a step, beside what comes with its observation."""
        outcome, conventions = frame.outcome, self.games.conventions
        won, ended = outcome["won"], outcome["ended"]
        # The engine's flag stays on while a game waits for its reset.
        waits = self.metadata["autoreset_mode"] == AutoresetMode.DISABLED
        facts = {"won": won & ended if waits else won, "_won": ended}
        if conventions.episode_statistics and (conventions.output != "numpy" or ended.any()):
            episode = {"r": self._paid(outcome["episode_return"]), "l": outcome["episode_length"]}
            facts |= {"episode": episode, "_episode": ended}
        facts |= named_terms(outcome)
        if frame.final:
            facts["final_obs"], facts["final_info"] = self._finals(frame.final, ended)
            facts["_final_obs"] = facts["_final_info"] = ended
        return facts

    def _endings(self, flags: Arrays) -> tuple[Any, Any]:
        """`terminated` and `truncated`, as `terminate_on_win` asks."""
        if self.games.conventions.terminate_on_win:
            return flags["terminated"], flags["truncated"]
        return flags["terminated"] ^ flags["won"], flags["truncated"] | flags["won"]

    def _flattened(self, observations: Any, kept_axes: int) -> Any:
        if not self.games.conventions.flatten:
            return observations
        flat = observations.reshape(*observations.shape[:kept_axes], -1)
        return flat.float() if hasattr(flat, "float") else flat.astype("float32", copy=False)

    # A `MultiEnv` replaces the methods from here on, to give a dictionary of sides.

    def _single_spaces(self) -> tuple[spaces.Space, spaces.Space]:
        side, flatten = self.games.side, self.games.conventions.flatten
        agents = (side.agents,) if side.agents > 1 else ()
        return side.observation_space(flatten), side.action_space(agents)

    def _by_side(self, actions: Any) -> Arrays:
        return {self.side: actions}

    def _paid(self, amounts: Any) -> Any:
        return amounts

    def _info(self, seen: dict[str, Arrays]) -> Info:
        return dict(seen[self.side])

    def _observed(self, seen: dict[str, Arrays]) -> tuple[Any, Info]:
        info = self._info(seen)
        return self._flattened(info.pop("observation"), 1), info

    def _finals(self, final: dict[str, Arrays], ended: Any) -> tuple[Any, Info]:
        info = self._info(final)
        finals = info.pop("observation")
        if self.games.conventions.output != "numpy":
            finals = self._flattened(finals, 1)
        else:
            for env in np.flatnonzero(ended):
                finals[env] = self._flattened(finals[env], 0)
        return finals, info | {f"_{name}": ended for name in info}
