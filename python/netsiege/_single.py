"""One game, as a Gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np

from ._vector import Info, make_vec


def _first(info: Info) -> Info:
    return {k: _first(v) if isinstance(v, dict) else v[0].copy() for k, v in info.items()}


class Env(gymnasium.Env):
    """It takes the options of `make_vec`, but runs on the CPU, where one game is faster."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 10}  # noqa: RUF012

    def __init__(
        self, network: Any = "default", game_mode: Any = "default", **options: Any
    ) -> None:
        options.setdefault("device", "cpu")
        options.setdefault("action_masks", True)
        #: The batch of one, for snapshots, starting states and the like.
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

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[np.ndarray, Info]:
        super().reset(seed=seed)
        observation, info = self.batch.reset(seed=seed)
        return observation[0].copy(), _first(info)

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, Info]:
        observation, reward, terminated, truncated, info = self.batch.step(
            np.asarray(action).squeeze()[None]
        )
        return (
            observation[0].copy(),
            float(reward[0]),
            bool(terminated[0]),
            bool(truncated[0]),
            _first(info),
        )

    def action_masks(self) -> np.ndarray:
        """Which actions would do something."""
        return self.batch.action_masks()[0]

    def state(self) -> dict[str, np.ndarray]:
        """The truth."""
        return _first(self.batch.state())

    def render(self) -> Any:
        return self.render_mode and self.batch.render_one()

    def close(self) -> None:
        self.batch.close()


def make(network: Any = "default", game_mode: Any = "default", **options: Any) -> Env:
    """Builds one game."""
    return Env(network, game_mode, **options)
