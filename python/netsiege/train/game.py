"""The games of a run, from configs that lie over one another."""

import collections
import contextlib
import json
import re
import warnings
from collections.abc import Iterator
from typing import Any

import netsiege
from netsiege import _core
from netsiege._env.game import settled
from netsiege._env.score import listed

from .checkpoint import Run

Config = dict[str, Any]
OTHER_SIDE = {"blue": "red", "red": "blue"}
_TRAINING_SPLIT = re.compile(r"(?<=[:,])split=train(?=,|$)")
#: Under self-play, a policy file's game has this opponent, so that it needs no second file.
_USUAL_OPPONENT = {"blue": {"red": "scripted"}, "red": {"blue": "clean"}}


def _settled(configs: list[Any], envs: int, **players: Any) -> _core.Game:
    nobody = dict.fromkeys(("side", "red", "blue", "observation", "opponent_observation"))
    return settled(nobody | players | {"config": configs}, envs, None)


def side_of(configs: list[Config]) -> str:
    """The side that is left to a learner by the last config that names an opponent."""
    for config in reversed(configs):
        if "blue" in config or "red" in config:
            return "red" if "blue" in config else "blue"
    return "blue"


def duels() -> list[str]:
    """The tasks whose red learns."""
    return [name for name, task in listed().items() if task["reds"]]


def is_duel(configs: list[Config]) -> bool:
    """Whether they give a duel, and leave it the red that it comes with."""
    for config in reversed(configs):
        if named := [config[key] for key in ("blue", "red", "task") if config.get(key)]:
            return any(named[0] in (duel, f"{duel}-red-0") for duel in duels())
    return False


def _observation(configs: list[Config], side: str) -> str | None:
    """The last layout that a config names, for either side. A task has its own, which is None."""
    keys = ("observation", "red_observation")[:: 1 if side == "blue" else -1]
    for config in reversed(configs):
        if named := [config[key] for key in keys if key in config]:
            return named[0]
        if "task" in config:
            return None
    return "ranked:8"


def has_long_list(configs: list[Config], side: str) -> bool:
    """Whether the side has a task's own list, or blue a `ranked` one of 16 places or more."""
    layout = _observation(configs, side)
    places = re.fullmatch(r"ranked:(\d+)", layout or "")
    return layout is None or (side == "blue" and bool(places and int(places[1]) >= 16))


def _observation_of(game: _core.Game) -> str:
    """That of the side which learns."""
    config = json.loads(game.config())
    return config.get("observation") or config["red_observation"]


def games_for(configs: list[Config], side: str, self_play: bool, envs: int) -> list[_core.Game]:
    """The game of `side`, and under self-play its rival's. `envs` counts those of all ranks."""

    # A duel's own red needs no file either, and makes the validation curves tell more.
    usual: dict[str, Config] = _USUAL_OPPONENT | (
        {"blue": {}} if side == "blue" and is_duel(configs) else {}
    )

    def game_of(side: str, configs: list[Any], observation: str | None) -> _core.Game:
        opponent = usual[side] if self_play else {}
        if side == "red":
            # Red's only list of nodes is `focus`. In a task it is as long as blue's.
            observation = (observation or "ranked:32").replace("ranked", "focus")
        return _settled(configs, envs, side=side, observation=observation, **opponent)

    game = game_of(side, configs, _observation(configs, side))
    if not game.is_seeded():
        game = _settled([game, {"seed": 0}], envs)
    return [game, game_of(OTHER_SIDE[side], [game], _observation_of(game))] if self_play else [game]


def reward_in_training(game: _core.Game, node_bonus: float) -> dict[str, float] | None:
    """Blue's reward, if the learner is a red that also earns a bonus for the nodes that it holds."""
    config = json.loads(game.config())
    if not node_bonus or side_of([config]) != "red":
        return None
    terms = collections.Counter(config.get("reward") or {"mode": 1})
    terms.update({"taken": -node_bonus, "cleaned": node_bonus})
    return dict(terms)


def held_out(game: _core.Game) -> _core.Game | None:
    """The game on validation networks, if all of its own come from generators with `split=train`."""
    names = json.loads(game.config())["network"]
    if not all(isinstance(name, str) and _TRAINING_SPLIT.search(name) for name in names):
        return None
    others = [_TRAINING_SPLIT.sub("split=validation", name) for name in names]
    return _settled([game, {"network": others, "pool": "redraw"}], 1)


def _digest(part: Any) -> str | None:
    """That of a network or an opponent in a policy file's config, if it came from a file."""
    first = part[0] if isinstance(part, list) else part
    return first.get("digest") if isinstance(first, dict) else None


def change_from(run: Run, game: _core.Game) -> str | None:
    """The first option in which a game differs from a run's. Files count by what they hold."""
    shared, own, moved = json.loads(game.shareable()), json.loads(game.config()), {}
    for key in "network", "red", "blue":
        if _digest(run.config.get(key)) != _digest(shared.get(key)):
            is_same_file = run.game.get(key) == own.get(key)
            return f"--{key}" + " (its file is no longer read as the same)" * is_same_file
        if _digest(shared.get(key)):
            moved[key] = own[key]
    if "network" in moved:
        moved["node_table"] = own.get("node_table")
    return None if own == run.game else _settled([run.game | moved], 1).difference(game)


@contextlib.contextmanager
def sample_of(game: _core.Game) -> Iterator[netsiege.VectorEnv]:
    """One environment on the CPU, which tells the game's sizes."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The real games give them.
        env = netsiege.make_vec(config=game, device="cpu")
    with contextlib.closing(env):
        yield env
