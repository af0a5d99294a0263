"""Whole episodes under any kind of policy."""

import contextlib
import itertools
import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from .. import _core
from .arguments import whole
from .binding import bound
from .players import in_its_layout, player, steps_of
from .progress import bar
from .wrappers import copied_wrappers, for_the_batch, unwrap

#: On the `cuda` path, asking whether all episodes have ended makes the host wait for the GPU.
_STEPS_BETWEEN_WAITS = 8
_COLUMNS = {"returns": "return", "lengths": "length", "won": "won", "graph": "graph"}


class Evaluation(dict[str, Any]):
    """What `evaluate` returns: a dictionary with these keys.

    | Key | Meaning |
    |---|---|
    | `episodes`, `steps`, `blue_wins` | totals over all environments |
    | `mean_return`, `mean_length`, `blue_win_rate` | means over those episodes |
    | `return_interval`, `length_interval`, `win_rate_interval` | the mean, give or take this, is a 95% confidence interval; the first two are `None` for one environment |
    | `blue_played_scan`, `red_played_zero_day` and so on | how many actions of each kind were played; red's are counted only where it is an agent |
    | `returns`, `lengths`, `won`, `graph` | with `per_episode=True`, NumPy arrays with an entry for each episode: first all those of environment 0, then those of environment 1, and so on |

    Returns are red's if you play only red, and otherwise blue's. Wins are always blue's.
    """

    win_rate_bounds: tuple[float, float]
    """Wilson's 95% interval for the win rate. Near 0 and 1 it is lopsided, and so says more than
    `win_rate_interval`, which is the distance to its further end."""
    num_envs: int
    """The number of environments that played."""

    def to_pandas(self) -> Any:
        """Returns a pandas `DataFrame`: a row for each episode under `per_episode`, or else one row."""
        import pandas

        if "returns" not in self:
            return pandas.DataFrame([self])
        env, episode = np.indices((self.num_envs, self["episodes"] // self.num_envs)).reshape(2, -1)
        columns = {column: self[key] for key, column in _COLUMNS.items()}
        return pandas.DataFrame({"env": env, "episode": episode} | columns)


def evaluate(
    env: Any,
    policy: Any,
    episodes: int = 1,
    seed: int | None = None,
    per_episode: bool = False,
    *,
    progress: bool | None = None,
) -> Evaluation:
    """Does what `VectorEnv.evaluate` does, for one game too, and through Gymnasium's wrappers.

    A function sees and acts through copies of the wrappers, so it gets what `env.step` would give
    it, and their own state stays as it is. The results are in the game's own rewards.

    Raises:
        ValueError: There are wrappers, and the policy is no function. A built-in or a `Policy`
            plays inside the engine, where no wrapper applies, so give it `env.unwrapped`.
    """
    with in_its_layout(env, policy) as shown:
        return play_episodes(shown, policy, episodes, seed, per_episode, progress, keeps_games=True)


def play_episodes(
    env: Any,
    policy: Any,
    episodes: int = 1,
    seed: int | None = None,
    per_episode: bool = False,
    progress: bool | None = None,
    keeps_games: bool = False,
) -> Evaluation:
    """`evaluate` in the layout of `env`. Keeping the games of large networks takes longer than
    playing them, so a caller whose `env` serves for nothing else can do without."""
    batch, wrappers = unwrap(env)
    games, episodes = batch.games, whole("episodes", episodes, bits=32)
    if wrappers and not callable(policy):
        raise ValueError(
            f"env: this policy plays inside the engine, where {wrappers[0]} can't apply; "
            "pass env.unwrapped, or a function"
        )
    if wrappers:
        policy = bound(policy, games, games.side.name)
    else:
        policy = for_the_batch(env, policy) if callable(policy) else player(batch, policy, 4)
    seeds = [int(batch.np_random.spawn(1)[0].integers(2**63)) if seed is None else seed]
    # The engine keeps sums, so an episode's own result takes a round of one in each environment.
    # Wrappers need such rounds too, since they don't expect the resets within a longer one.
    keeps_each = bool(per_episode or wrappers or not episodes)
    count, each_round = (episodes, 1) if keeps_each else (1, episodes)
    at_once = _STEPS_BETWEEN_WAITS if games.path == "cuda" and not wrappers else 1

    def start() -> Iterator[None]:
        seen = stepped.reset(seed=seeds.pop() if seeds else None)
        return itertools.islice(
            steps_of(stepped, policy, seen, "evaluate"), at_once - 1, None, at_once
        )

    rounds = {"count": count, "episodes": each_round, "keeps_each": keeps_each, "start": start}
    with (
        copied_wrappers(env) if wrappers else contextlib.nullcontext(batch) as stepped,
        games.preserved() if keeps_games else contextlib.nullcontext(),
        bar(episodes * games.envs, "episodes", progress) as report,
    ):
        rounds |= {"policy": None if callable(policy) else policy, "report": report}
        statistics, counts, columns = _core.evaluate(games.batch(), rounds)
    result = Evaluation(json.loads(statistics) | counts | (columns if per_episode else {}))
    result.win_rate_bounds = result.pop("win_rate_low"), result.pop("win_rate_high")
    result.num_envs = games.envs
    if games.plays_both and batch.side == "red":
        result.update({key: 0 - result[key] for key in ("mean_return", "returns") if key in result})
    return result
