"""The batch as a Gymnasium vector environment."""

import functools
import json
import operator
import sys
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space

from . import _core, _inputs
from ._actions import ActionKind
from ._cuda import JaxLink, TorchLink
from ._host import Arrays, HostLink, Link

Info = dict[str, Any]
Envs = int | Sequence[int] | np.ndarray | None


def _framework(output: str) -> tuple[Callable | None, bool]:
    """What makes this output's arrays from NumPy's, and whether it can use CUDA."""
    if output == "numpy":
        return None, False
    if output == "torch":
        import torch

        return torch.from_numpy, torch.cuda.is_available() and sys.platform == "linux"
    if output == "jax":
        import jax

        return jax.numpy.asarray, jax.default_backend() == "gpu" and sys.platform == "linux"
    raise ValueError(f"output: expected 'numpy', 'torch' or 'jax', not {output!r}")


def _choice(name: str, value: Any, *choices: str) -> None:
    if value not in choices:
        raise ValueError(f"{name}: expected one of {choices}, not {value!r}")


def _whole(name: str, value: Any) -> int:
    if not 0 <= operator.index(value) < 2**64:
        raise ValueError(f"{name}: {value} is not from 0 to 2**64 - 1")
    return operator.index(value)


def _on_host(array: Any) -> np.ndarray:
    return np.asarray(array.cpu() if hasattr(array, "cpu") else array)


class VectorEnv(gymnasium.vector.VectorEnv):
    """Many games at once. Get one from `make_vec` or `connect`; docs/python.md is its manual."""

    def __init__(
        self,
        open_engine: Callable[[bool], "_core._Engine"],
        networks: list[_core.Network],
        output: str,
        copy: bool,
        action_format: str,
        episode_statistics: bool,
        render_mode: str | None = None,
    ) -> None:
        _choice("action_format", action_format, "index", "pairs")
        convert, has_cuda = _framework(output)
        engine = open_engine(has_cuda)
        #: Why the arrays pass through the host, or "" if they don't.
        self.path_reason = f"output={output!r} has no CUDA device"
        self._link: Link
        try:
            cuda = engine.cuda() if has_cuda else None
        except _core.DeviceError as error:
            cuda, self.path_reason = None, str(error)
        if cuda is None:
            self._link = HostLink(engine, convert, copy)
        else:
            self._link = (
                TorchLink(engine, cuda, copy) if output == "torch" else JaxLink(engine, cuda)
            )
            self.path_reason = ""
        self._about, self._networks = self._link.about, networks
        self._has_statistics, self._is_numpy = episode_statistics, convert is None
        self._pending, self._mask = False, None
        #: "cuda" for shared GPU memory, or "host".
        self.path = self._link.path
        self.device_name: str = self._about["device"]
        self.num_envs: int = self._about["envs"]
        #: The nodes of the largest network, and the decoy slots that follow them.
        self.num_nodes: int = self._about["nodes"]
        self.num_slots: int = self._about["slots"]
        #: For each kind that is on: its first number, the step between its numbers, and their count.
        self.action_numbers: dict[ActionKind, tuple[int, ...]] = {
            ActionKind[name.upper()]: tuple(numbers)
            for name, numbers in self._about["numbering"].items()
        }
        self.render_mode = render_mode
        self.metadata = {
            "autoreset_mode": AutoresetMode[self._about["autoreset"].upper()],
            "render_modes": ["rgb_array"],
            "render_fps": 10,
        }
        body = self._about["observation_fields"][0]
        highest = 255 if body["dtype"] == "uint8" else 1
        self.single_observation_space = spaces.Box(0, highest, tuple(body["shape"]), body["dtype"])
        self.single_action_space = (
            spaces.MultiDiscrete([len(ActionKind), self._link.numbering.places])
            if action_format == "pairs"
            else spaces.Discrete(self._about["actions"])
        )
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    @functools.cached_property
    def observation_space(self) -> spaces.Space:  # type: ignore[override]
        """Made on demand: a batched `Box` takes four times the memory of the observations."""
        return batch_space(self.single_observation_space, self.num_envs)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Any, Info]:
        """Starts new episodes: everywhere, or where `options["reset_mask"]` is true."""
        seed = None if seed is None else _whole("seed", seed)
        mask = _on_host((options or {}).get("reset_mask", np.ones(self.num_envs, bool)))
        if mask.shape != (self.num_envs,) or mask.dtype != bool:
            raise ValueError(
                f"reset_mask must be bool ({self.num_envs},), not {mask.dtype} {mask.shape}"
            )
        super().reset(seed=seed)
        self._settled().engine.reset(mask.tobytes(), seed)
        return self._observed(self._receive())

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, Info]:
        """Takes a number for each environment, or an `[envs, 2]` array of (kind, node) pairs."""
        self._send(actions, overlap=False)
        return self.recv()

    def send(self, actions: Any) -> None:
        """Starts a step, and returns while it is played."""
        self._send(actions, overlap=True)

    def recv(self) -> tuple[Any, Any, Any, Any, Info]:
        """Finishes the step that `send` started."""
        if not self._pending:
            raise RuntimeError("recv needs a send before it")
        arrays = self._receive()
        observation, info = self._observed(arrays)
        ended = arrays["episode_length"] > 0
        if self._has_statistics and (not self._is_numpy or ended.any()):
            info["episode"] = {"r": arrays["episode_return"], "l": arrays["episode_length"]}
            info["_episode"] = ended
        if "reward_terms" in arrays:
            info["reward_terms"] = dict(
                zip(_core.REWARD_TERMS, arrays["reward_terms"].T, strict=True)
            )
        if final := dict(arrays["final"]):
            info |= {
                "final_obs": final.pop("observation"),
                "_final_obs": ended,
                "_final_info": ended,
            }
            info["final_info"] = final | {f"_{name}": ended for name in final}
        return observation, arrays["reward"], arrays["terminated"], arrays["truncated"], info

    def observe(self) -> tuple[Any, Info]:
        """The present observations, with no step or reset."""
        engine = self._settled().engine
        if not isinstance(engine, _core.Batch):
            engine.ask(False)  # type: ignore[attr-defined]
        return self._observed(self._receive())

    def action_masks(self) -> Any:
        """`[envs, actions]`: which actions would do something. It needs `action_masks=True`."""
        mask = self.observe()[1].get("action_mask") if self._mask is None else self._mask
        if mask is None:
            raise RuntimeError("make the environment with action_masks=True")
        return mask

    def state(self, envs: Envs = None) -> dict[str, np.ndarray]:
        """The truth, as NumPy arrays. Those of nodes are `[envs, nodes + slots]`."""
        arrays = {}
        for text, memory in self._batch().state(self._indices(envs)):
            array = json.loads(text)
            arrays[array["name"]] = np.asarray(memory).view(array["dtype"]).reshape(array["shape"])
        return arrays

    def node_names(self, graph: int = 0) -> list[str]:
        """The names of one network's nodes."""
        self._batch()
        return self._networks[graph].names()

    def edge_index(self, graph: int = 0) -> np.ndarray:
        """`[2, arrows]`: one network's edges as loaded, with a two-way edge in both directions."""
        self._batch()
        return np.asarray(self._networks[graph].arrows()).view(np.int32).reshape(-1, 2).T

    def set_red_skill(self, skill: Any) -> None:
        """Gives red one skill, or one for each environment, at once and for later episodes."""
        skills = _on_host(skill).astype(float)
        skills = np.full(self.num_envs, skills) if skills.ndim == 0 else skills
        self._batch().set_red_skill(skills.tolist())

    def set_starting_state(self, compromised: Any = (), isolated: Any = ()) -> None:
        """From the next reset on, starts these nodes compromised (and unseen) or isolated.

        Each is a list of names or of numbers, or a boolean mask, `[nodes]` or `[envs, nodes]`.
        """
        masks = [self._node_mask(nodes) for nodes in (compromised, isolated)]
        self._batch().set_starting_state([(mask.tobytes(), mask.shape) for mask in masks])

    def snapshot(self, envs: Envs = None) -> _core.Snapshot:
        """Copies out whole states, random keys included. `Snapshot.save` writes a checkpoint."""
        return self._batch().snapshot(self._indices(envs))

    def restore(
        self, snapshot: "_core.Snapshot | _inputs.Path", envs: Envs = None
    ) -> tuple[Any, Info]:
        """Puts a snapshot or a checkpoint file into `envs`. A single state goes into all of them."""
        states = snapshot if isinstance(snapshot, _core.Snapshot) else _core.Snapshot.load(snapshot)
        self._batch().restore(states, self._indices(envs))
        return self.observe()

    def clone(self, source: int, envs: Envs = None) -> tuple[Any, Info]:
        """Makes `envs` copies of `source`. Given the same actions, they play the same game."""
        return self.restore(self.snapshot(source), envs)

    def evaluate(self, policy: str, episodes: int = 1, seed: int | None = None) -> dict[str, float]:
        """Resets, and plays whole episodes under a built-in policy. Reset again afterwards."""
        self.reset(seed=seed)
        return json.loads(self._batch().evaluate(policy, _whole("episodes", episodes)))

    def synchronize(self) -> None:
        """Waits for the device, and raises if an action given on it was negative."""
        if isinstance(engine := self._settled().engine, _core.Batch):
            engine.wait()

    def pin_thread(self) -> None:
        """Keeps the calling thread on the NUMA node nearest to the GPU, where there is one."""
        self._batch().pin_thread()

    def render_one(self, env: int = 0) -> np.ndarray:
        """An RGB picture of one environment: the truth on the left, and what blue sees on the right."""
        height, width, pixels = self._batch().render(_whole("env", env))
        return np.asarray(pixels).reshape(height, width, 3)

    def render(self) -> Any:
        """Under `render_mode="rgb_array"`, a picture of each environment."""
        return self.render_mode and tuple(map(self.render_one, range(self.num_envs)))

    def close_extras(self, **kwargs: Any) -> None:
        self._mask = None
        if hasattr(self, "_link"):
            self._link.close()

    def _open(self) -> Link:
        if self.closed:
            raise RuntimeError("the environment is closed")
        return self._link

    def _send(self, actions: Any, overlap: bool) -> None:
        if self._pending:
            raise RuntimeError("the last step has not been received; call recv or reset")
        self._open().send(actions, overlap)
        self._pending = True

    def _receive(self) -> Arrays:
        # After Ctrl-C the answer is still to come. After an error it is not.
        self._pending = True
        try:
            arrays = self._open().recv()
        except Exception:
            self._pending = False
            raise
        self._pending = False
        return arrays

    def _observed(self, arrays: Arrays) -> tuple[Any, Info]:
        self._mask = arrays.get("action_mask")
        body, *others = (field["name"] for field in self._about["observation_fields"])
        return arrays[body], {name: arrays[name] for name in others}

    def _settled(self) -> Link:
        if self._pending:
            self._receive()
        self._open().quiesce()
        return self._link

    def _batch(self) -> _core.Batch:
        engine = self._open().engine
        if not isinstance(engine, _core.Batch):
            raise RuntimeError(
                "a server shares only observations and outcomes; use make_vec for this"
            )
        if self._pending:
            raise RuntimeError("the last step has not been received; call recv or reset")
        self._link.quiesce()
        return engine

    def _indices(self, envs: Envs) -> list[int]:
        if envs is None:
            return list(range(self.num_envs))
        given = np.atleast_1d(_on_host(envs))
        given = np.flatnonzero(given) if given.dtype == bool else given
        return [_whole("envs", env) for env in given.tolist()]

    def _node_mask(self, nodes: Any) -> np.ndarray:
        given = _on_host(nodes)
        if given.dtype == bool:
            return np.atleast_2d(given)
        self._batch()
        mask = np.zeros((1, self.num_nodes), bool)
        for node in np.atleast_1d(given).tolist():
            number = self._networks[0].find(node) if isinstance(node, str) else node
            if not isinstance(number, int) or not 0 <= number < self.num_nodes:
                raise ValueError(f"the network has no node {node!r}; a mask must be boolean")
            mask[0, number] = True
        return mask


def make_vec(
    network: Any = "default",
    game_mode: Any = "default",
    num_envs: int = 1,
    *,
    observation: str = "packed",
    autoreset_mode: str | AutoresetMode = "next_step",
    output: str = "numpy",
    device: Any = "auto",
    seed: int | None = None,
    rules: str = "yt2",
    overrides: Mapping[str, Any] | None = None,
    entry: Any = None,
    high_value: Any = None,
    directed: bool = False,
    node_table: _inputs.Path | None = None,
    pool: str = "fixed",
    first_env: int = 0,
    action_masks: bool = False,
    action_format: str = "index",
    reward_terms: bool = False,
    episode_statistics: bool = True,
    copy: bool = True,
    render_mode: str | None = None,
) -> VectorEnv:
    """Builds a batch. The options are those of the command; docs/python.md has the rest."""
    _choice("pool", pool, "fixed", "redraw")
    _choice("render_mode", render_mode or "rgb_array", "rgb_array")
    networks = _inputs.networks(network, directed, node_table)
    options = {
        "game_mode": _inputs.game_mode(game_mode),
        "overrides": overrides or {},
        "rules": rules,
        "entry": _inputs.names(entry),
        "high_value": _inputs.names(high_value),
        "redraw_graphs": pool == "redraw",
        "seed": None if seed is None else _whole("seed", seed),
        "envs": _whole("num_envs", num_envs),
        "first_env": _whole("first_env", first_env),
        "device": ",".join(_inputs.names(device) or ["auto"]),
        "autoreset": getattr(autoreset_mode, "name", autoreset_mode),
        "observation": observation,
        "action_masks": bool(action_masks),
        "reward_terms": bool(reward_terms),
    }

    def open_engine(exportable: bool) -> _core.Batch:
        batch = _core.Batch(networks, _inputs.to_json(options | {"exportable": exportable}))
        for warning in batch.warnings():
            warnings.warn(warning, stacklevel=4)
        return batch

    env = VectorEnv(
        open_engine, networks, output, copy, action_format, episode_statistics, render_mode
    )
    if device == "auto" and env.device_name.startswith("CPU"):
        print("netsiege: no hardware GPU was found, so this runs on the CPU twin", file=sys.stderr)
    return env


def connect(
    name: str = "default",
    rank: int = 0,
    *,
    output: str = "numpy",
    copy: bool = True,
    action_format: str = "index",
    episode_statistics: bool = True,
) -> VectorEnv:
    """Attaches to a running `netsiege serve`, as one of its ranks."""
    return VectorEnv(
        lambda cuda: _core.Client(name, _whole("rank", rank), cuda),
        [],
        output,
        copy,
        action_format,
        episode_statistics,
    )
