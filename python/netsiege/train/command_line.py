"""The trainer's command line: its own `Settings`, and the engine's options for the game."""

import argparse
import dataclasses
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from netsiege import _core

from .settings import FOR_LONG_LISTS, FOR_TASKS, Settings, as_text

_ABOUT = """Trains blue or red with PPO, saves it as a policy file, and compares it with the built-in
policies on a fresh seed. Under torchrun, each rank plays its own environments."""
_ABOUT_THE_GAME = """These are the options of `netsiege run`, but --observation is that of the side
which learns, and is ranked:8 (for red, focus:8) unless a task has another. A policy file as --config gives the learner's settings too."""


@dataclasses.dataclass(frozen=True)
class Typed:
    """The options that were typed, and no defaults."""

    #: By the names of the fields of `Settings`.
    settings: dict[str, Any]
    #: As a config.
    game: dict[str, Any]
    config: Path | None
    side: str | None


def parse(arguments: Sequence[str] | None) -> Typed:
    parser = argparse.ArgumentParser(
        "python -m netsiege.train", description=_ABOUT, argument_default=argparse.SUPPRESS
    )
    in_lists, in_tasks = (
        " ".join(f"--{name.replace('_', '-')} {as_text(value)}" for name, value in others.items())
        for others in (FOR_LONG_LISTS, FOR_TASKS)
    )
    about_the_learner = f"""In a task, and from ranked:16 on, the defaults include {in_lists}. For blue
    in a task, they go on with {in_tasks}. Some tasks change a few of those."""
    run = parser.add_argument_group("the run")
    learner = parser.add_argument_group("the learner", about_the_learner)
    for field in dataclasses.fields(Settings):
        shown = f" [default: {as_text(field.default)}]" if field.default else ""
        form: dict[str, Any] = {"type": field.metadata["parse"]}
        (learner if "is_stored" in field.metadata else run).add_argument(
            "--" + field.name.replace("_", "-"),
            help=field.metadata["meaning"] + shown,
            **{"action": "store_true"} if field.type is bool else form,
        )
    learner.add_argument(
        "--side", choices=["blue", "red"], help="the side to train [default: blue]"
    )

    # argparse only collects the game's words. The engine reads them.
    game = parser.add_argument_group("the game", _ABOUT_THE_GAME)
    for option in json.loads(_core.game_options()):
        flag, metavar = option["flag"], option["metavar"]
        form = {"action": "append", "metavar": metavar, "type": f"{flag}={{}}".format}
        form = form if metavar else {"action": "append_const", "const": flag}
        game.add_argument(flag, dest="game", help=option["help"].replace("%", "%%"), **form)

    settings = vars(parser.parse_args(arguments))
    typed_game, config = _core.typed_options(settings.pop("game", []))
    typed = Typed(
        settings,
        json.loads(typed_game),
        Path(config) if config else None,
        settings.pop("side", None),
    )
    if "resume" in settings and "overwrite" in settings:
        parser.error("--resume keeps a run and --overwrite replaces it; give only one")
    if "model" in settings and settings.keys() & {"architecture", "hidden"}:
        parser.error("--model is a network of your own, so it takes no --architecture or --hidden")
    if typed.game.get("split") == "test":
        parser.error("--split test is for the final score alone, so nothing is trained on it")
    if typed.side in typed.game:
        parser.error(f"--{typed.side} names an opponent, but that is the side which is trained")
    return typed
