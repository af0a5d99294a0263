"""One game, as a Gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np

from .make import make_vec
from .seeds import SeededByGames
from .stepping import Info
from .vector import VectorEnv
from .wrappers import first


class Env(SeededByGames, gymnasium.Env):
    """One game, for libraries that expect a plain Gymnasium environment. `make` builds one.

    It takes the arguments of `make_vec`, but for `num_envs`, `output`, `autoreset_mode` and
    `episode_statistics`. Action masks are on by default, and it runs on the CPU, where a single
    game is faster. `copy.deepcopy` and `pickle` give an independent copy, as of a `VectorEnv`.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 10}  # noqa: RUF012

    batch: VectorEnv
    """The batch of one behind this game, for snapshots, starting states and `evaluate`."""

    def __init__(self, network: Any = None, game_mode: Any = None, **options: Any) -> None:
        options.setdefault("device", "cpu")
        options.setdefault("action_masks", True)
        self.batch = make_vec(
            network,
            game_mode,
            1,
            autoreset_mode="disabled",
            output="numpy",
            episode_statistics=False,
            **options,
        )
        self.observation_space = self.batch.single_observation_space
        self.action_space = self.batch.single_action_space
        self.render_mode = self.batch.render_mode
        self.games = self.batch.games

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[np.ndarray, Info]:
        """Starts the next episode, or the first episode of `seed`.

        Returns:
            The observation, and a dictionary of the small arrays that come with it.
        """
        observation, info = self.batch.reset(seed=seed, options=options)
        return observation[0].copy(), first(info)

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, Info]:
        """Plays one step, given an action's number or a pair of an `ActionKind` and a node.

        Returns:
            The observation, the reward, whether the game is over (`terminated`), whether it was
                cut off (`truncated`), and the small arrays. Once the episode has ended, those
                include `won`, which says whether blue has won. Then call `reset`.
        """
        observation, reward, *endings, infos = self.batch.step(np.asarray(action).squeeze()[None])
        won, has_ended = infos.pop("won")[0], infos.pop("_won")[0]
        info = first(infos) | ({"won": bool(won)} if has_ended else {})
        terminated, truncated = (bool(flag[0]) for flag in endings)
        return observation[0].copy(), float(reward[0]), terminated, truncated, info

    def action_masks(self) -> np.ndarray:
        """Says which actions would do something now, in the form that MaskablePPO takes.

        Returns:
            A flag for each action or, under `action_format="pairs"`, a flag for each kind followed
                by one for each node. Those of several defenders follow one another.
        """
        return self.games.side.flat_masks(self.batch.action_masks())[0].copy()

    @property
    def config(self) -> dict[str, Any]:
        """The whole game as plain data, which `make(config=...)` takes back."""
        return self.batch.config

    def describe_action(self, action: Any, defender: int = 0) -> str:
        """Says in words what an action would do now, such as `"make node 7 safe"`."""
        return self.batch.describe_action(action, 0, defender)

    def state(self) -> dict[str, Any]:
        """Returns the true state of the game, with the keys of `VectorEnv.state`."""
        state = self.batch.state()
        return type(state)(first(state))

    def set_state(self, **changes: Any) -> tuple[np.ndarray, Info]:
        """Changes nodes as `VectorEnv.set_state` does, and returns the observation and its `info`."""
        observation, info = self.batch.set_state(**changes)
        return observation[0].copy(), first(info)

    def render(self) -> Any:
        """Returns a picture of the game under `render_mode="rgb_array"`, or else `None`."""
        return self.render_mode and self.batch.render_one()

    def close(self) -> None:
        """Frees the game's memory."""
        self.batch.close()

    def __repr__(self) -> str:
        return f"Env({self.games.summary()})"

    __str__ = __repr__


def make(network: Any = None, game_mode: Any = None, **options: Any) -> Env:
    """Builds one game. To play many at once, which is far faster, use `make_vec`.

    Args:
        network: As for `make_vec`.
        game_mode: As for `make_vec`.
        **options: The other keywords of `make_vec`, as `Env` describes.
    """
    return Env(network, game_mode, **options)
