"""The win rate on networks that the learner never trains on, as it goes."""

import contextlib
import itertools
from pathlib import Path
from typing import Any

import netsiege
from netsiege import _core
from netsiege._env.evaluate import play_episodes

from . import ranks
from .report import say

#: Every run plays the same validation episodes, so that their curves can be compared.
SEED = 1001
_HEADING = "steps,blue_win_rate,win_rate_low,win_rate_high,mean_return"


def next_mark(steps: int) -> int:
    """Validation is due at 1, 2, 3, 5 and 7 million steps, at ten times those, and so on."""
    marks = (digit * 10**power for power in itertools.count(6) for digit in (1, 2, 3, 5, 7))
    return next(mark for mark in marks if mark > steps)


def env_for(game: _core.Game, device: str, **options: Any) -> netsiege.VectorEnv:
    envs = 1024 if ranks.has_cuda(device) else 256
    return netsiege.make_vec(config=game, num_envs=envs, device=device, **options)


class Validation:
    """Plays a policy in `env`, and keeps the results in `validation.csv` beside the curves."""

    def __init__(self, env: netsiege.VectorEnv, logdir: str, steps: int) -> None:
        self.env, self._path = env, Path(logdir, "validation.csv")
        self.due = next_mark(steps)
        #: By their steps. Those past the checkpoint belong to steps that will be played again.
        self._rows: dict[int, str] = {}
        with contextlib.suppress(OSError, ValueError):
            rows = {int(row.split(",")[0]): row for row in self._path.read_text().splitlines()[1:]}
            self._rows = {at: row for at, row in rows.items() if at <= steps}

    def measure(self, policy: netsiege.Policy, steps: int) -> dict[str, float]:
        """Returns the points of TensorBoard's curves."""
        result = play_episodes(self.env, policy, seed=SEED, progress=False)
        numbers = steps, result["blue_win_rate"], *result.win_rate_bounds, result["mean_return"]
        self._rows[steps], self.due = ",".join(map(str, numbers)), next_mark(steps)
        try:
            _core.write_output(self._path, "\n".join([_HEADING, *self._rows.values(), ""]).encode())
        except OSError as error:
            say(f"warning: {error}")
        return {f"validation/{key}": result[key] for key in ("blue_win_rate", "mean_return")}
