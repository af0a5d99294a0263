"""A network's risk, and what to fix first."""

import inspect
import json
import os
import warnings
from collections.abc import Sequence
from typing import Any

from .. import _core
from .._data.policy import Policy, engine_policy
from . import game, inputs, progress
from .arguments import whole
from .make import make_vec


def _texts(given: str | Sequence[Any]) -> list[str]:
    return [given] if isinstance(given, str) else [str(each) for each in given]


def _played(keywords: dict[str, Any], policy: Any) -> _core.Game:
    """As in the command, the default game gives way to any other that is named."""
    unknown = keywords.keys() - {"config", *_core.Game.keys()} | keywords.keys() & {"blue"}
    if unknown:
        raise TypeError(f"assess() got an unexpected keyword argument {min(unknown)!r}")
    given = dict.fromkeys(inspect.signature(make_vec).parameters) | keywords | {"side": "blue"}
    trained = _core.Policy.named(policy) if isinstance(policy, str) else policy
    if given["config"] is None and trained is not None and Policy(trained).config is not None:
        given["config"] = Policy(trained)
    if all(given[key] is None for key in ("config", "task", "game_mode")):
        given["config"] = json.loads(_core.assessed_game())
    return game.settled(given, 1, None)


def assess(
    network: Any = None,
    changes: int | None = None,
    *,
    allow: str | Sequence[str] = ("cut", "harden"),
    what_if: str | Sequence[str] = (),
    exclude: str | Sequence[str] = (),
    policy: Any = "contain",
    episodes: int | None = None,
    out: inputs.Path | None = None,
    csv: inputs.Path | None = None,
    device: Any = "auto",
    api: str = "auto",
    quiet: bool = False,
    **options: Any,
) -> dict[str, Any]:
    """Finds a network's risk, and the changes that lower it most.

    Args:
        network: One network, in any form that `make_vec` takes.
        changes: The most changes to search for. The default is 5, or 0 with `what_if`.
        allow: The kinds of change that the search may make: `"cut"`, which keeps every host
            connected to the rest, `"harden"`, and `"disconnect"`, which cuts any link.
        what_if: Changes of your own, which start the plan: `"cut A,B"` or `"harden A"`.
        exclude: What the search may not touch: the host `"A"`, the link `"A,B"`, or with `"A,*"`
            every link of a host.
        policy: The defender: a built-in's name, a policy file or a `Policy`.
        episodes: The episodes behind each figure. The search grows with it.
        out: Where to write the report, as one HTML page.
        csv: A folder for the report's tables, as CSV files.
        device: As in `make_vec`.
        api: As in `make_vec`.
        quiet: Whether to show no progress.
        **options: The keywords of `make_vec` that describe a game, such as `entry`, `high_value`,
            `overrides`, `task` or `config`.

    Returns:
        What `netsiege assess --json` prints. `pandas.DataFrame` takes each of the lists `plan`,
            `baselines`, `routes`, `nodes` and `edges`.
    """
    chosen = engine_policy(policy)
    if chosen is None:
        raise TypeError(f"policy: expected a built-in's name, a file or a Policy, not {policy!r}")
    named = [options.get("config"), policy]
    asked = {
        "policy": chosen,
        "changes": None if changes is None else whole("changes", changes),
        "allow": inputs.names(allow),
        "what_if": _texts(what_if),
        "exclude": _texts(exclude),
        "episodes": None if episodes is None else whole("episodes", episodes),
        "out": out,
        "csv": csv,
        "inputs": [each for each in named if isinstance(each, str | os.PathLike)],
        "device": ",".join(inputs.names(device) or ["auto"]),
        "api": api,
    }
    played = _played(options | {"network": network}, chosen)
    with progress.bar(1000, "thousandths", False if quiet else None) as report:
        found: dict[str, Any] = json.loads(_core.assess(played, asked, report))
    for warning in found["warnings"]:
        warnings.warn(warning, stacklevel=2)
    return found
