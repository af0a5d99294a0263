"""A head start: the first part of a run copies `contain`, and learns what its games are worth.

A policy that acts at random loses a large network within ten steps. What delays that loss a little,
such as cleaning at every step, is not what wins, and PPO seldom unlearns it.
"""

import dataclasses

import torch
from torch import Tensor

import netsiege

from .networks import Actions
from .ppo import Arrays, Learner, log_probs_of, logits_and_values
from .settings import Settings
from .speed import quickened

TEACHER = "contain"
#: Copying needs smaller samples than PPO does, and can take larger steps.
_MORE_MINIBATCHES, _LEARNING_RATE = 4, 3e-3
#: This bonus for doubt keeps a long lesson from making the logits ever sharper.
_ENTROPY = 0.3


def settings_of_a_pupil(settings: Settings) -> Settings:
    minibatches = _MORE_MINIBATCHES * settings.minibatches
    return dataclasses.replace(settings, minibatches=minibatches, learning_rate=_LEARNING_RATE)


def loss(
    scores: Tensor, batch: Arrays, actions: Actions, settings: Settings, _bonus: Tensor
) -> tuple[Tensor, Tensor]:
    """Takes the place of `ppo.loss`."""
    logits, values = logits_and_values(scores, batch, actions)
    draws = batch["actions"].reshape(len(logits), -1)
    # PPO then starts from a policy that ranks actions as the teacher does, but tries the next best too.
    played, entropy = log_probs_of(logits * settings.softness, draws, actions)
    losses = 0.5 * (values - batch["targets"]).square() - played / draws.shape[1]
    return (losses - _ENTROPY / draws.shape[1] * entropy).sum(), entropy.detach()


class Imitation:
    """Trains the network of a `learner` in its games, with an optimiser of its own."""

    def __init__(self, env: netsiege.VectorEnv, learner: Learner) -> None:
        settings = settings_of_a_pupil(learner.settings)
        self._env, self._pupil = env, Learner(learner.network, settings).to(learner.totals.device)
        self._pupil.loss, self._pupil.totals = loss, learner.totals
        self._steps = self._watched()
        self._update = quickened(self._pupil, self._steps)

    def advance(self, done: float) -> None:
        """Watches a rollout, and learns from it. `done` is the share of the copying that is over."""
        self._pupil.remaining.fill_(1 - done)
        for key, array in self._watched().items():
            self._steps[key].copy_(array)
        self._update(self._steps)

    @torch.no_grad()
    def _watched(self) -> Arrays:
        """Like `env.rollout`, but the teacher plays, and the network only gives the values."""
        env, rows = self._env, []
        seen, info = env.observe()
        for _ in range(self._pupil.settings.horizon):
            row = {"observations": seen.clone(), "actions": env.policy_actions(TEACHER)}
            row |= {"action_masks": info["action_mask"].clone()} if "action_mask" in info else {}
            seen, rewards, _, _, info = env.step(row["actions"])
            ended, episode = info["_episode"], info["episode"]
            row |= {
                "episode_lengths": episode["l"] * ended,
                "episode_returns": episode["r"] * ended,
            }
            rows.append(row | {"rewards": rewards.clone()})
        steps = {key: torch.stack([row[key] for row in rows]) for key in rows[0]}
        values = torch.stack([*map(self._values, steps["observations"]), self._values(seen)])
        goes_on = (steps["episode_lengths"] == 0).view(
            *values[1:].shape[:2], *[1] * (values.ndim - 2)
        )
        return steps | {"values": values[:-1], "next_values": values[1:] * goes_on}

    def _values(self, observations: Tensor) -> Tensor:
        """One for each environment, or with several defenders for each of those."""
        network, envs = self._pupil.network, len(observations)
        inputs, actions = network.sizes
        scores = self._pupil.scores(network, observations.reshape(-1, inputs))
        return (scores[:, actions].float() * network.value_scale).view(envs, -1).squeeze(1)
