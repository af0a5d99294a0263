"""YAWNING-TITAN's network defence game, thousands of copies at once."""

import importlib
import os
from types import ModuleType

import gymnasium

from . import _core
from ._core import DeviceError, Snapshot, __version__
from ._data.dataset import Dataset
from ._data.policy import Policy
from ._data.record import record, view
from ._env.actions import ActionKind, RedActionKind
from ._env.assess import assess
from ._env.evaluate import Evaluation, evaluate
from ._env.game import game_mode
from ._env.make import connect, make_multi, make_vec
from ._env.multi import MultiEnv
from ._env.score import score, tasks
from ._env.single import Env, make
from ._env.vector import VectorEnv

ENV_ID = "netsiege/Defence-v0"
"""The name by which `gymnasium.make` and `gymnasium.make_vec` know the game."""
NODE_FEATURES = tuple(_core.NODE_FEATURES)
"""The names of a node's features in the `nodes` and `focus` observations, in order."""
SUMMARY_FEATURES = tuple(_core.SUMMARY_FEATURES)
"""The names of the network-wide features that start a `focus` observation, in order."""
RANKED_NODE_FEATURES = tuple(_core.RANKED_NODE_FEATURES)
"""The names of a listed node's features in the `ranked` observation, in order."""
RANKED_SUMMARY_FEATURES = tuple(_core.RANKED_SUMMARY_FEATURES)
"""The names of the network-wide features that start a `ranked` observation, in order."""
RED_NODE_FEATURES = tuple(_core.RED_NODE_FEATURES)
"""The names of a node's features in red's `nodes` and `focus` observations, in order. The first
eight are also the flags of its `packed` one."""
RED_SUMMARY_FEATURES = tuple(_core.RED_SUMMARY_FEATURES)
"""The names of the features that start red's `focus` observation, in order."""
REWARD_TERMS = tuple(_core.REWARD_TERMS)
"""The keys of `info["reward_terms"]`: the facts about a step that its reward is made from."""

_SUBMODULES = "collectives jax pettingzoo pyg ray relay sb3 torchrl train".split()

if "XDG_RUNTIME_DIR" not in os.environ:
    # Mesa's device-selection layer prints errors wherever there is no desktop session.
    os.environ.setdefault("NODEVICE_SELECT", "1")

gymnasium.register(ENV_ID, entry_point="netsiege:Env", vector_entry_point="netsiege:make_vec")
for _task in tasks():
    gymnasium.register(
        f"netsiege/{_task}",
        entry_point="netsiege:Env",
        vector_entry_point="netsiege:make_vec",
        kwargs={"task": _task},
    )


def __getattr__(name: str) -> ModuleType:
    """Imports a submodule on first use, since each needs a large, optional library."""
    if name in _SUBMODULES:
        return importlib.import_module(f".{name}", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


__all__ = [
    "ENV_ID",
    "NODE_FEATURES",
    "RANKED_NODE_FEATURES",
    "RANKED_SUMMARY_FEATURES",
    "RED_NODE_FEATURES",
    "RED_SUMMARY_FEATURES",
    "REWARD_TERMS",
    "SUMMARY_FEATURES",
    "ActionKind",
    "Dataset",
    "DeviceError",
    "Env",
    "Evaluation",
    "MultiEnv",
    "Policy",
    "RedActionKind",
    "Snapshot",
    "VectorEnv",
    "__version__",
    "assess",
    "connect",
    "evaluate",
    "game_mode",
    "make",
    "make_multi",
    "make_vec",
    "record",
    "score",
    "tasks",
    "view",
]
