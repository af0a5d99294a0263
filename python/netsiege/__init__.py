"""YAWNING-TITAN's network defence game, thousands of copies at once."""

import os

import gymnasium

from . import _core
from ._actions import ActionKind
from ._core import DeviceError, Snapshot, __version__
from ._dataset import Dataset
from ._single import Env, make
from ._vector import VectorEnv, connect, make_vec

ENV_ID = "netsiege/Defence-v0"
NODE_FEATURES = tuple(_core.NODE_FEATURES)
SUMMARY_FEATURES = tuple(_core.SUMMARY_FEATURES)
REWARD_TERMS = tuple(_core.REWARD_TERMS)

if "XDG_RUNTIME_DIR" not in os.environ:
    # Mesa's device-selection layer prints errors wherever there is no desktop session.
    os.environ.setdefault("NODEVICE_SELECT", "1")

gymnasium.register(ENV_ID, entry_point="netsiege:Env", vector_entry_point="netsiege:make_vec")

__all__ = [
    "ENV_ID",
    "NODE_FEATURES",
    "REWARD_TERMS",
    "SUMMARY_FEATURES",
    "ActionKind",
    "Dataset",
    "DeviceError",
    "Env",
    "Snapshot",
    "VectorEnv",
    "__version__",
    "connect",
    "make",
    "make_vec",
]
