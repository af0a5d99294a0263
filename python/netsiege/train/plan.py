"""Decides what a run is, from its options and its checkpoint, and that it destroys no agent."""

import contextlib
import dataclasses
import json
import os
import time
from pathlib import Path
from typing import Any

import netsiege
from netsiege import _core

from . import checkpoint, ranks, seeds
from .checkpoint import Checkpoint
from .command_line import Typed
from .game import (
    OTHER_SIDE,
    change_from,
    games_for,
    has_long_list,
    is_duel,
    side_of,
)
from .settings import (
    FOR_LONG_LISTS,
    FOR_MODELS,
    FOR_ONE_TASK,
    FOR_REDS_IN_TASKS,
    FOR_TASKS,
    FOR_TASKS_ON_A_CPU,
    Settings,
    as_text,
    read_stored,
)

#: The settings that a checkpoint's weights and opponents depend on.
_FIXED = ("self_play", "architecture", "hidden", "width")


@dataclasses.dataclass(frozen=True)
class Plan:
    settings: Settings
    #: The game and the policy file of the side that is trained, and under self-play its rival's.
    games: list[_core.Game]
    outs: list[str]
    #: One for each side, or none if the run starts afresh.
    checkpoints: list[Checkpoint]
    #: To repeat a run that was resumed: the steps at which it stopped, and its settings until then.
    stops: list[tuple[int, Settings]]


def make(typed: Typed, locks: contextlib.ExitStack) -> Plan:
    """What was typed overrides `--config`, and that overrides the checkpoint.

    The outputs stay locked against other trainers until `locks` is closed.
    """
    config, training = _read_config(typed.config)
    configs, layers = (
        [config, typed.game],
        [read_stored(training.get("settings", {}), typed.config)],
    )
    # A rival's file repeats the whole run, which began with the other side.
    first_side = layers[0].get("self_play") and training.get("side")
    side = typed.side or (first_side if first_side in ("blue", "red") else None)
    if first_side and "observation" in training:
        config["red_observation" if side == "red" else "observation"] = training["observation"]
    out = typed.settings.get("out") or f"{side or side_of(configs)}.safetensors"

    def lock_and_read(path: str) -> Checkpoint | None:
        _core.check_output(path, [])
        locks.callback(_core.OutputLock(path).close)
        return checkpoint.read(path) if "resume" in typed.settings else None

    outs, found = [out], [lock_and_read(out)]
    if found[0] and (run := found[0].run):
        curves = {"logdir": str(Path(out).parent / run.logdir)}
        layers.insert(0, read_stored(run.settings, found[0].path) | curves)
        configs.insert(0, run.game)
    elif found[0]:
        # Version 1 holds no game, and the default layout was another when it was written.
        configs.insert(0, {"observation": found[0].design.get("game", {}).get("observation")})
    side = side or side_of(configs)
    defaults = FOR_LONG_LISTS if has_long_list(configs, side) else {}
    tasks = [each["task"] for each in configs if "task" in each]
    defaults = defaults | (FOR_REDS_IN_TASKS if tasks else {})
    if tasks and side == "blue":
        has_cuda = ranks.has_cuda(typed.settings.get("device", Settings.device))
        own = FOR_ONE_TASK.get(tasks[-1], {}) if has_cuda else FOR_TASKS_ON_A_CPU
        defaults = defaults | FOR_TASKS | own | (FOR_MODELS if "model" in typed.settings else {})
    # Naming any red, even the duel's own, turns self-play off.
    self_play = is_duel(configs) and not any("red" in each for each in configs)
    settings = _settings(
        defaults | {"self_play": self_play}, *layers, typed.settings | {"out": out}
    )
    if settings.model and settings.temperature != 1:
        raise ValueError("--temperature is for our architectures, not for --model")
    if settings.self_play:
        if typed.game.keys() & {"red", "blue"} and not is_duel(configs):
            raise ValueError("--self-play makes its own opponents, so it takes no --red or --blue")
        outs.append(str(Path(out).with_suffix(f".{OTHER_SIDE[side]}{Path(out).suffix}")))
        found.append(lock_and_read(outs[1]))

    games = games_for(configs, side, settings.self_play, settings.envs * ranks.count())
    inputs = [*games[0].files(), *filter(None, [typed.config])]
    for path in *outs, *map(checkpoint.path_beside, outs):
        _core.check_output(path, inputs)
    if found[0]:
        _check_same_run(found[0], settings, games[0])
    checkpoints = _to_resume(settings, outs, found)
    # A later seed's agent must not come to light only once the first has been trained.
    first_seed = json.loads(games[0].config())["seed"] if settings.seeds > 1 else 0
    for seed in range(first_seed + 1, first_seed + settings.seeds):
        _check_replaces_no_agent(settings, [seeds.out_of(out, seed)])
    is_repeat = not checkpoints and not typed.settings.keys() & settings.stored().keys()
    stops = _stops(training, settings, typed.config) if is_repeat else []
    return Plan(settings, games, outs, checkpoints, stops)


def _read_config(path: Path | None) -> tuple[dict[str, Any], dict[str, Any]]:
    """The game of `--config`, and how it was trained if it is a policy file of the trainer's."""
    if path is None:
        return {}, {}
    game, training = json.loads(_core.read_config(path)), None
    if path.is_file():
        # The engine has read the file, so one that is no policy is a config.
        with contextlib.suppress(ValueError):
            training = netsiege.Policy.load(path).training
    return game, training if isinstance(training, dict) else {}


def _settings(*layers: dict[str, Any]) -> Settings:
    """Each layer overrides those before it."""
    given: dict[str, Any] = {"seconds": 60.0}
    for layer in layers:
        # `--seconds` and `--steps` are one limit, so a new one replaces both.
        limit = {"seconds": None, "steps": None} if layer.keys() & {"seconds", "steps"} else {}
        given |= limit | layer
    given.setdefault("envs", 8192 if ranks.has_cuda(given.get("device", "auto")) else 256)
    given.setdefault("logdir", f"runs/{time.strftime('%Y%m%d-%H%M%S')}-{Path(given['out']).stem}")
    return Settings(**given)


def _stops(training: dict[str, Any], last: Settings, source: Any) -> list[tuple[int, Settings]]:
    """A run that was resumed from a checkpoint of version 1 has stops that can't be repeated."""
    try:
        stops = [(int(each["steps"]), each["settings"]) for each in training.get("stops", [])]
    except (KeyError, TypeError, ValueError):
        raise ValueError(f"{source}: its list of stops is wrong") from None
    if not all(stored for _, stored in stops):
        return []
    return [(steps, _settings(vars(last), read_stored(stored, source))) for steps, stored in stops]


def _check_same_run(saved: Checkpoint, settings: Settings, game: _core.Game) -> None:
    if saved.run is None:
        # Version 1 holds no game, but today's `default` did not exist when it was written.
        if json.loads(game.config())["game_mode"]["on_reset"]["draw_unstated"]:
            raise ValueError(
                f"{saved.path}: netsiege 0.1 wrote this, and kept no game in it. Give the options that "
                "the run started with, and --game-mode yt-default if its game mode was the default"
            )
        return
    before, now = Settings().stored() | saved.run.settings, settings.stored()
    changes = (
        f"--{name.replace('_', '-')} from {as_text(before[name])} to {as_text(now[name])}"
        for name in _FIXED
        if before[name] != now[name]
    )
    is_other_side = side_of([saved.run.game]) != side_of([json.loads(game.config())])
    if change := "--side" if is_other_side else next(changes, None) or change_from(saved.run, game):
        raise ValueError(
            f"{saved.path}: --resume goes on with the run's own game and learner, but this would "
            f"change {change}; give what the run had, or start a new one with another --out"
        )


def _check_replaces_no_agent(settings: Settings, outs: list[str]) -> None:
    there = [
        path for path in (*map(Path, outs), *map(checkpoint.path_beside, outs)) if path.is_file()
    ]
    if there and not (settings.resume or settings.overwrite):
        raise ValueError(
            f"{there[0]}: a trained agent is there already; --resume goes on with it, "
            "--overwrite replaces it, and --out names another file"
        )


def _to_resume(
    settings: Settings, outs: list[str], found: list[Checkpoint | None]
) -> list[Checkpoint]:
    """Refuses to start afresh where an agent would be replaced, unless that was asked for."""
    whole = [each for each in found if each]
    if len(whole) == len(outs):
        if len({each.run.identity for each in whole if each.run}) > 1:
            raise ValueError(f"{whole[1].path} is from another run than {whole[0].path}")
        return whole
    _check_replaces_no_agent(settings, outs)
    policies = [out for out in outs if os.path.isfile(out)]
    # A rival's checkpoint is written first, so one by itself is from a kill in the first save.
    if settings.resume and (policies or found[0]):
        missing = checkpoint.path_beside(outs[found.index(None)])
        there = policies[0] if policies else checkpoint.path_beside(outs[0])
        raise ValueError(
            f"{missing} is missing, so --resume would replace {there} with a new agent; "
            "put the checkpoint back, or give --overwrite or another --out"
        )
    return []
