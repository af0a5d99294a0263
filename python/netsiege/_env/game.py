"""Hands the keywords that describe a game to the engine, which knows their defaults and checks."""

import json
import math
import numbers
import os
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

from .. import _core
from .._data.dataset import Dataset
from .._data.policy import Policy, engine_policy
from . import inputs
from .arguments import whole
from .binding import layout_of

_PLAYERS = ("side", "red", "blue", "observation", "opponent_observation")


def settled(keywords: dict[str, Any], envs: int, first_env: int | None) -> _core.Game:
    """The game of `make_vec`'s keywords. One that is `None` is left to the config, or the default."""
    players = {key: keywords[key] for key in _PLAYERS}
    for side in ("red", "blue"):
        if players[side] is not None:
            layout = players["opponent_observation"] or layout_of(players[side])
            players["opponent_observation"] = layout
            players[side] = engine_policy(players[side], side) or players[side]
    given = {key: keywords.get(key) for key in _core.Game.keys() if key not in _PLAYERS}
    options = {key: _plain(key, value) for key, value in given.items() if value is not None}
    if "overrides" in options:
        options["overrides"] = _for_each_environment(options["overrides"], envs, first_env)
    networks = []
    if "network" in options and not _names_files(options["network"]):
        networks = inputs.networks(options.pop("network"), options)
    configs = keywords["config"] if isinstance(keywords["config"], list) else [keywords["config"]]
    configs = [_config(each) for each in configs if each is not None]
    return _core.Game.of(configs, inputs.to_json(options), networks, players, envs, first_env)


def _names_files(network: Any) -> bool:
    each = network if isinstance(network, list | tuple) and network else [network]
    return all(isinstance(one, str | os.PathLike) for one in each)


def _plain(key: str, value: Any) -> Any:
    """Turns what only Python has, such as sets, address ranges and tensors, into plain data."""
    if key in ("overrides", "reward"):
        if not isinstance(value, Mapping):
            raise TypeError(f"{key}: expected a dictionary, not {value!r}")
        value = {str(name): inputs.as_list(each) for name, each in value.items()}
    if key == "reward":
        for term, weight in value.items():
            if not (isinstance(weight, numbers.Real) and math.isfinite(weight)):
                raise ValueError(f"reward: {term} needs one finite number, not {weight!r}")
    if key in ("entry", "high_value", "columns", "inside"):
        # An ipaddress network would be iterated as all of its addresses.
        return inputs.names(str(value) if hasattr(value, "prefixlen") else value)
    if key == "game_mode" and hasattr(value, "to_dict"):  # YT's GameMode
        return value.to_dict(json_serializable=True, include_none=True, values_only=True)
    if key in ("directed", "action_masks"):
        return bool(value)
    return whole(key, value) if key == "seed" else value


def _config(given: Any) -> Any:
    if isinstance(given, Mapping):
        return inputs.to_json(given).encode()
    if isinstance(given, _core.Game):
        return given
    if isinstance(given, Policy):
        return given.held.whole()
    if isinstance(given, Dataset):
        return os.fspath(given.path)
    if not isinstance(given, str | os.PathLike):
        raise TypeError(f"config: expected a dictionary, a path, a Policy or a Dataset: {given!r}")
    return os.fspath(given)


def _for_each_environment(settings: dict[str, Any], envs: int, first: int | None) -> dict[str, Any]:
    """The engine reads a list at each environment's index in the larger batch, modulo its length."""
    for path, values in settings.items():
        if isinstance(values, str) or not isinstance(values, Sequence):
            continue
        if any(isinstance(value, float) and not math.isfinite(value) for value in values):
            raise ValueError(f"overrides: {path} takes only finite numbers")
        if len(values) == envs:
            wraps_at = -(first or 0) % max(envs, 1)
            settings[path] = [*values[wraps_at:], *values[:wraps_at]]
        elif first is None or len(values) < first + envs:
            # A setting that can't vary at all is the plainer fault, so the engine speaks first.
            _core.game_mode(inputs.to_json({"overrides": {path: list(values)}}))
            raise ValueError(
                f"overrides: {path} has {len(values)} values for {envs} environments; give one "
                'for each, or a range as text, such as "0.2..0.9"'
            )
    return settings


def game_mode(spec: Any = "default", overrides: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """Every setting of a game mode, as a nested dict that `make_vec` takes back.

    Args:
        spec: A built-in's name (`default`, `yt-default`, `low-skill-red` or `dcbo`), a file,
            `FILE#NAME`, a dict, or one of YT's `GameMode` objects.
        overrides: Values that replace the game mode's, by path, such as
            `{"game_rules.max_steps": 200}`.
    """
    config = {"game_mode": _plain("game_mode", spec), "overrides": overrides}
    settings, notes = _core.game_mode(inputs.to_json(config))
    for note in notes:
        warnings.warn(note, stacklevel=2)
    return json.loads(settings)
