"""A native vector environment for Stable-Baselines3."""

from typing import Any

import numpy as np
from stable_baselines3.common import vec_env

import netsiege

__all__ = ["VecEnv"]


class VecEnv(vec_env.VecEnv):
    """It takes the options of `netsiege.make_vec`, with action masks on for MaskablePPO."""

    def __init__(
        self,
        network: Any = "default",
        game_mode: Any = "default",
        num_envs: int = 1,
        **options: Any,
    ) -> None:
        options = {"action_masks": True} | options
        #: The batch itself.
        self.batch = netsiege.make_vec(
            network, game_mode, num_envs, autoreset_mode="same_step", output="numpy", **options
        )
        self._actions: Any = None
        super().__init__(
            num_envs, self.batch.single_observation_space, self.batch.single_action_space
        )

    def reset(self) -> np.ndarray:
        observation, _ = self.batch.reset(seed=self._seeds[0])
        self._reset_seeds()
        self._reset_options()
        return observation

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[dict[str, Any]]]:
        observation, reward, terminated, truncated, info = self.batch.step(self._actions)
        done, terms = terminated | truncated, info.get("reward_terms", {})
        infos: list[dict[str, Any]] = [{"TimeLimit.truncated": flag} for flag in truncated.tolist()]
        for env in np.flatnonzero(done).tolist():
            infos[env]["terminal_observation"] = info["final_obs"][env]
            if "episode" in info:
                infos[env]["episode"] = {
                    key: value[env].item() for key, value in info["episode"].items()
                }
        for env, own in enumerate(infos if terms else ()):
            own["reward_terms"] = {name: values[env] for name, values in terms.items()}
        return observation, reward, done, infos

    def close(self) -> None:
        self.batch.close()

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self.batch, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        setattr(self.batch, attr_name, value)

    def env_method(
        self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any
    ) -> list[Any]:
        """Calls a method of the batch once. Masks and states are then dealt out to the environments."""
        envs = list(self._get_indices(indices))
        if method_name not in ("action_masks", "state") and len(envs) != self.num_envs:
            raise ValueError(f"{method_name} acts on the whole batch, so it takes no indices")
        result = getattr(self.batch, method_name)(*args, **kwargs)
        if method_name == "state":
            return [{name: array[env] for name, array in result.items()} for env in envs]
        return [result[env] if method_name == "action_masks" else result for env in envs]

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def get_images(self) -> list[np.ndarray]:
        return [self.batch.render_one(env) for env in range(self.num_envs)]
