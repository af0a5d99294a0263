"""Proximal policy optimisation (Schulman et al., 2017): from one rollout to better weights.

Nothing here asks the GPU for a number or branches on one. A whole update can therefore be recorded
once as a CUDA graph, and replayed without Python.
"""

from collections.abc import Callable

import torch
from torch import Tensor

from .networks import Actions, Network
from .ranks import averaged
from .settings import Settings

Arrays = dict[str, Tensor]
#: The sums that `Learner.totals` keeps between two looks at them.
TOTALS = ("updates", "episodes", "returns", "lengths", "reward", "entropy")


def advantages_of(steps: Arrays, gamma: float, gae: float) -> Tensor:
    """How much better each step turned out than its value promised (Schulman et al., 2015)."""
    # `next_values` is 0 after a win or a loss. Later steps count only within the same episode.
    discounts, rewards = gamma * (steps["episode_lengths"] == 0), steps["rewards"]
    if steps["values"].ndim == 3:
        # Each of several defenders gets the team's reward.
        discounts, rewards = discounts[..., None], rewards[..., None]
    advantages = torch.add(rewards - steps["values"], steps["next_values"], alpha=gamma)
    for t in reversed(range(len(advantages) - 1)):
        advantages[t].addcmul_(discounts[t], advantages[t + 1], value=gae)
    return advantages


def log_probs_of(logits: Tensor, draws: Tensor, actions: Actions) -> tuple[Tensor, Tensor]:
    """For each row: the logarithm of its actions' joint chance, and the mean entropy of its draws.

    `draws` has a column for each. They come from the actions that are left (Plackett and Luce).
    """
    joint, entropy = logits.new_zeros(2, len(logits))
    families = actions.families(torch.arange(actions.total, device=logits.device))
    for turn, action in enumerate(draws.long().split(1, 1)):
        log_probs = logits.log_softmax(1)
        # The engine repeats an action only when no other is allowed, and that is no choice.
        is_choice = action[:, 0] != draws[:, turn - 1] if turn else 1.0
        joint = joint + is_choice * log_probs.gather(1, action)[:, 0]
        entropy = entropy - is_choice * (log_probs.exp() * log_probs).sum(1)
        logits = logits.masked_fill(families == families[action], -1e9)
    return joint, entropy / draws.shape[1]


def logits_and_values(scores: Tensor, batch: Arrays, actions: Actions) -> tuple[Tensor, Tensor]:
    """The two parts of the scores. Actions that a mask forbids get no chance."""
    logits, values = scores[:, : actions.total].float(), scores[:, actions.total].float()
    if "action_masks" in batch:
        logits = logits.masked_fill(~batch["action_masks"], -1e9)
    return logits, values


def loss(
    scores: Tensor, batch: Arrays, actions: Actions, settings: Settings, bonus: Tensor
) -> tuple[Tensor, Tensor]:
    """PPO's loss, summed over the rows of a minibatch, and each row's entropy."""
    logits, values = logits_and_values(scores, batch, actions)
    played, entropy = log_probs_of(logits, batch["actions"].reshape(len(logits), -1), actions)
    ratio, advantages = (played - batch["log_probs"]).exp(), batch["advantages"]
    clipped = ratio.clamp(1 - settings.clip, 1 + settings.clip)
    gain = torch.minimum(ratio * advantages, clipped * advantages)
    errors = 0.5 * (values - batch["targets"]).square()
    losses = settings.value_weight * errors - gain - bonus * entropy
    return losses.sum(), entropy.detach()


class Learner(torch.nn.Module):
    """A network and its optimiser. Its `state_dict` is all that a checkpoint needs of them."""

    def __init__(self, network: Network, settings: Settings) -> None:
        super().__init__()
        self.network, self.settings = network, settings
        # `speed.py` replaces these five on a GPU.
        self.advantages_of: Callable[[Arrays, float, float], Tensor] = advantages_of
        self.adam: Callable[[Learner, Tensor, int, Tensor], None] = Learner.descend
        self.scores: Callable[[Network, Tensor], Tensor] = Network.forward
        self.loss: Callable = loss
        self.averaged: Callable[[Tensor], Tensor] = averaged
        # Adam's running means of the gradient and of its square, and its count of steps.
        self.register_buffer("mean", torch.zeros_like(network.weights))
        self.register_buffer("square", torch.zeros_like(network.weights))
        self.register_buffer("count", torch.zeros(()))
        # The share of the run that is left. The learning rate and the entropy bonus fall with it.
        self.register_buffer("remaining", torch.ones(()), persistent=False)
        self.register_buffer("totals", torch.zeros(len(TOTALS)), persistent=False)

    def update(self, steps: Arrays) -> None:
        """Learns from a rollout."""
        settings, network = self.settings, self.network
        advantages = self.advantages_of(steps, settings.gamma, settings.gae)
        targets = advantages + steps["values"]
        size = self.averaged(targets.square().mean()).sqrt() + 1e-3
        network.value_scale.lerp_(size, torch.where(self.count == 0, 1.0, 0.02))
        spread, mean = torch.std_mean(advantages, correction=0)
        samples: Arrays = {
            key: steps[key] for key in ("actions", "log_probs", "action_masks") if key in steps
        }
        samples["advantages"] = (advantages - mean) / (spread + 1e-8)
        samples["targets"] = targets / network.value_scale
        samples["observations"] = steps["observations"]

        # Environments are independent, so a run of rows is as good a sample as a shuffled one.
        rows = [array.flatten(0, advantages.ndim - 1) for array in samples.values()]
        parts = [array.chunk(settings.minibatches) for array in rows]
        batches = [dict(zip(samples, part, strict=True)) for part in zip(*parts, strict=True)]
        bonus, rate = settings.entropy * self.remaining, settings.learning_rate * self.remaining
        for batch in batches * settings.epochs:
            scores = self.scores(network, batch["observations"])
            summed, entropy = self.loss(scores, batch, network.actions, settings, bonus)
            (gradient,) = torch.autograd.grad(summed, network.weights)
            self.adam(self, self.averaged(gradient), len(scores), rate)

        lengths, returns = steps["episode_lengths"], steps["episode_returns"]
        sums = [lengths.count_nonzero(), returns.sum(), lengths.sum(), steps["rewards"].mean()]
        self.totals += torch.stack([torch.ones_like(mean), *sums, entropy.mean()])

    @torch.no_grad()
    def descend(self, summed: Tensor, rows: int, rate: Tensor) -> None:
        """A step of Adam (Kingma and Ba, 2015), down a mean gradient cut to a length of 0.5.

        Importing `torch.optim` takes as long as a small game takes to learn.
        """
        gradient = summed / (2 * summed.norm()).clamp_(min=rows)
        self.count += 1
        self.mean.lerp_(gradient, 0.1)
        self.square.lerp_(gradient.square(), 0.01)
        # Both means start at 0, which this ratio makes up for.
        unbiased = (1 - 0.99**self.count).sqrt() / (1 - 0.9**self.count)
        self.network.weights.addcdiv_(
            self.mean * (rate * unbiased), self.square.sqrt() + 1e-6, value=-1
        )
