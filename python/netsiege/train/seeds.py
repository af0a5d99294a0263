"""`--seeds`: one run for each of several seeds, and what they say together."""

from pathlib import Path
from typing import Any

import numpy as np

from . import checkpoint
from .command_line import Typed
from .game import is_duel
from .settings import read_stored

_RESAMPLES = 10_000


def out_of(first_out: str, seed: int) -> str:
    """The policy file of a later run."""
    out = Path(first_out)
    return str(out.with_suffix(f".seed-{seed % 2**64}{out.suffix}"))


def later_run(typed: Typed, first: dict[str, Any], number: int) -> Typed:
    """The options of a run that is like the first, whose result is given, but for its seed."""
    saved, seed = checkpoint.read(first["out"]), (first["seed"] + number) % 2**64
    assert saved and saved.run, "the first run has just written it"
    settings = read_stored(saved.run.settings, saved.path)
    settings |= {"out": out_of(first["out"], seed), "seeds": 1}
    settings["logdir"] = str(Path(first["logdir"], f"seed-{seed}"))
    replaced = ("red", "blue") if settings["self_play"] and not is_duel([saved.run.game]) else ()
    game = {key: value for key, value in saved.run.game.items() if key not in replaced}
    return Typed(typed.settings | settings, game | {"seed": seed}, None, first["training"]["side"])


def _interquartile_mean(scores: np.ndarray) -> np.ndarray:
    """The mean of the last axis, without its lowest quarter and its highest."""
    count = scores.shape[-1]
    return np.sort(scores)[..., count // 4 : count - count // 4].mean(-1)


def summary(scores: list[float]) -> dict[str, float]:
    """The interquartile mean, and its 95% bootstrap interval (Agarwal et al., 2021)."""
    resampled = np.random.default_rng(0).choice(scores, (_RESAMPLES, len(scores)))
    low, high = np.percentile(_interquartile_mean(resampled), [2.5, 97.5]).tolist()
    return {"iqm": float(_interquartile_mean(np.array(scores))), "low": low, "high": high}
