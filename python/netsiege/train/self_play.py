"""Self-play: both sides learn, each in its own games, against the other's earlier policies.

An agent that meets only its rival's newest policy forgets how to beat the older ones, and the two
then chase each other in circles. So half of its rollouts go back to one from the past.
"""

import random
from typing import Any

import netsiege
from netsiege import _core

from .game import sample_of
from .model_trainee import untrained
from .settings import Settings
from .trainee import Trainee, network_for

#: A run adds up to so many policies to each side's pool.
_POLICIES_A_RUN = 64
_CHANCE_OF_THE_NEWEST = 0.5


def untrained_rival(game: _core.Game, settings: Settings) -> Any:
    """The first side's games can't be made without an opponent, so one small game shapes it."""
    with sample_of(game) as env:
        if settings.model:
            return untrained(env, settings)
        return netsiege.Policy.from_torch(network_for(env, settings), env)


class League:
    """Two trainees, and who each is to meet next."""

    def __init__(self, trainees: list[Trainee], seed: int) -> None:
        self._trainees, self._dice = trainees, random.Random(seed)
        self._next_addition = 0.0

    def pair_off(self, done: float) -> None:
        """Gives each side its opponent for one rollout. `done` is the share of the run that is over."""
        if done >= self._next_addition:
            self._next_addition = done + 1 / _POLICIES_A_RUN
            for trainee in self._trainees:
                trainee.past.append(trainee.policy())
        for trainee, rival in self._trainees, self._trainees[::-1]:
            is_newest = self._dice.random() < _CHANCE_OF_THE_NEWEST
            trainee.env.set_opponent(rival.past[-1] if is_newest else self._dice.choice(rival.past))
