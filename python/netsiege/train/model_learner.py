"""PPO for a user's own module. The engine can't run that, so PyTorch plays it through `env.step`.

As in `ppo.py`, nothing here waits for the GPU, so a rollout and its update can be one CUDA graph.
"""

import math
from collections.abc import Callable

import torch
from torch import Tensor

import netsiege

from . import imitation, ranks
from .model import Model, cleared
from .networks import Actions
from .ppo import TOTALS, Arrays, advantages_of, log_probs_of, loss
from .settings import Settings

#: The steps that gradients flow back through a memory, unless the module has an `unroll`.
_UNROLL = 8
#: What PPO's loss takes of each row, beside its scores.
_OF_LOSS = ("actions", "log_probs", "advantages", "targets")


class ModelLearner:
    def __init__(self, model: Model, env: netsiege.VectorEnv, settings: Settings) -> None:
        self.model, self._env, self._settings = model, env, settings
        self._seen, self._actions = env.observe(), Actions(model.interface.actions)
        self.device = device = self._seen[0].device
        self._weights = [
            each for each in model.module.to(device).parameters() if each.requires_grad
        ]
        if not self._weights:
            raise ValueError(f"{type(model.module).__name__}: it has no parameters to train")
        unroll = getattr(model.module, "unroll", _UNROLL) if model.memory_size else 1
        self._unroll = math.gcd(unroll, settings.horizon)
        self._memory = model.blank_memory(model.rows(*self._seen, device))
        #: As in `ppo.Learner`. Values are learned in units of `_value_scale`, which is 0 at first.
        self.remaining, self.totals = (
            torch.ones((), device=device),
            torch.zeros(len(TOTALS), device=device),
        )
        self._value_scale, self._rate = (
            torch.zeros((), device=device),
            torch.zeros((), device=device),
        )
        self._adam = torch.optim.Adam(
            self._weights,
            self._rate,
            (0.9, 0.99),
            1e-6,
            fused=True,
            capturable=device.type == "cuda",
        )
        # One vector holds all the gradients, so that one operation clears, averages or clips them.
        self._gradient = torch.zeros(sum(each.numel() for each in self._weights), device=device)
        parts = self._gradient.split([each.numel() for each in self._weights])
        for weight, part in zip(self._weights, parts, strict=True):
            weight.grad = part.view_as(weight)
        # With no gradient, this step only makes Adam's state, which a checkpoint can then fill.
        self._adam.step()
        for state in self._adam.state.values():
            state["step"].zero_()

    def state_dict(self) -> dict[str, Tensor]:
        """All that a checkpoint needs."""
        tensors = {f"model.{name}": each for name, each in self.model.module.state_dict().items()}
        for at, weight in enumerate(self._weights):
            tensors |= {
                f"adam.{at}.{name}": each for name, each in self._adam.state[weight].items()
            }
        return tensors | {"value_scale": self._value_scale}

    def start(self, seed: int) -> None:
        self._seen = self._env.reset(seed=seed)
        self._memory.zero_()
        self.totals.zero_()

    def advance(self) -> None:
        """Plays a rollout, and learns from it."""
        self._turn(None, self._settings, loss)

    def imitate(self) -> None:
        """Watches the teacher play a rollout, and learns to do the same."""
        settings = imitation.settings_of_a_pupil(self._settings)
        self._turn(imitation.TEACHER, settings, imitation.loss)

    def _turn(self, teacher: str | None, settings: Settings, objective: Callable) -> None:
        self.model.module.eval()
        rows, steps = self._played(teacher)
        self.model.module.train()
        self._update(rows, steps, settings, objective)

    @torch.no_grad()
    def _played(self, teacher: str | None) -> tuple[Arrays, Arrays]:
        """What the module was given, as `[steps, rows]`, and what came of it."""
        model, env, memory, kept = self.model, self._env, self._memory, []
        for _ in range(self._settings.horizon):
            rows = {
                name: each.clone() for name, each in model.rows(*self._seen, self.device).items()
            }
            scores, after = model.scores(rows, memory)
            actions, logits = model.drawn(scores, rows)
            if teacher:
                actions.copy_(env.policy_actions(teacher).reshape(actions.shape))
            observation, reward, _, _, info = env.step(actions.reshape(env.games.side.shape))
            step = {"memory": memory, "actions": actions, "values": scores[:, -1]}
            step |= {"log_probs": log_probs_of(logits, actions, self._actions)[0]}
            step |= {"rewards": reward.clone()}
            step |= {"episode_lengths": info["episode"]["l"].clone()}
            kept.append((rows, step | {"episode_returns": info["episode"]["r"].clone()}))
            self._seen, memory = (observation, info), cleared(after, info["_won"])
        rows, steps = (
            {name: torch.stack([step[name] for step in each]) for name in each[0]}
            for each in zip(*kept, strict=True)
        )
        last = model.scores(model.rows(*self._seen, self.device), memory)[0][None, :, -1]
        self._memory.copy_(memory)
        # These have an axis for the agents of a game, who share its reward and its end.
        values = self._value_scale * torch.cat([steps["values"], last]).unflatten(
            1, (env.num_envs, -1)
        )
        goes_on = steps["episode_lengths"][..., None] == 0
        return rows, steps | {"values": values[:-1], "next_values": values[1:] * goes_on}

    def _update(self, rows: Arrays, steps: Arrays, settings: Settings, objective: Callable) -> None:
        advantages = advantages_of(steps, settings.gamma, settings.gae)
        targets = advantages + steps["values"]
        size = ranks.averaged(targets.square().mean()).sqrt() + 1e-3
        self._value_scale.lerp_(size, torch.where(self._value_scale == 0, 1.0, 0.02))
        spread, mean = torch.std_mean(advantages, correction=0)
        lengths, returns = steps["episode_lengths"], steps["episode_returns"]
        samples = rows | {name: steps[name] for name in ("memory", "actions", "log_probs")}
        samples["advantages"] = ((advantages - mean) / (spread + 1e-8)).flatten(1)
        samples["targets"] = (targets / self._value_scale).flatten(1)
        samples["ended"] = (lengths != 0)[..., None].expand_as(targets).flatten(1)

        # A run is `unroll` steps of one row. A minibatch is some runs, as `[unroll, runs]`.
        runs = [
            array.unflatten(0, (-1, self._unroll)).transpose(0, 1).flatten(1, 2)
            for array in samples.values()
        ]
        parts = [array.chunk(settings.minibatches, 1) for array in runs]
        batches = [dict(zip(samples, part, strict=True)) for part in zip(*parts, strict=True)]
        self._rate.copy_(settings.learning_rate * self.remaining)
        for batch in batches * settings.epochs:
            entropy = self._descend(batch, [*rows], objective)

        sums = [lengths.count_nonzero(), returns.sum(), lengths.sum(), steps["rewards"].mean()]
        self.totals += torch.stack([torch.ones_like(mean), *sums, entropy.mean()])

    def _descend(self, batch: Arrays, given: list[str], objective: Callable) -> Tensor:
        """One step of Adam, down a gradient cut to a length of 0.5. Returns each row's entropy."""
        settings, memory, each = self._settings, batch["memory"][0], []
        for t in range(self._unroll):
            scores, memory = self.model.scores({name: batch[name][t] for name in given}, memory)
            memory = cleared(memory, batch["ended"][t])
            each.append(scores)
        flat = {name: batch[name].flatten(0, 1) for name in _OF_LOSS}
        if "action_mask" in batch:
            flat["action_masks"] = batch["action_mask"].flatten(0, 1)
        bonus = settings.entropy * self.remaining
        summed, entropy = objective(torch.cat(each), flat, self._actions, settings, bonus)
        self._gradient.zero_()
        summed.backward()
        gradient = ranks.averaged(self._gradient)
        gradient /= (2 * gradient.norm()).clamp_(min=len(entropy))
        self._adam.step()
        return entropy
