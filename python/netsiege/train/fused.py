"""The gradient of `ppo.loss` as one Triton kernel, which passes over the scores only once.

With `p` the chances and `H` their entropy, the loss has these slopes:

    logit of a:  w * (p[a] - [a was played])  +  bonus * p[a] * (log p[a] + H)
    value:       value_weight * (value - target)

`w` is the ratio times the advantage, or 0 where the clipped term is the lower one. Where a step
has several draws, the first term is summed over them, and the second is their mean.
"""

from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor

from .networks import Actions
from .settings import Settings

#: A row of scores must fit the registers of one block.
MOST_SCORES = 2048


@triton.jit
def _slopes(  # type: ignore[no-untyped-def]
    scores, masks, actions, old_log_probs, advantages, targets, bonus, slopes, entropies,
    rows, mask_stride, clip, value_weight,
    ACTIONS: tl.constexpr, PLAIN: tl.constexpr, KINDS: tl.constexpr, WIDTH: tl.constexpr,
    HAS_MASKS: tl.constexpr, DRAWS: tl.constexpr, ROWS: tl.constexpr, COLUMNS: tl.constexpr,
) -> None:  # fmt: skip
    row = tl.program_id(0).to(tl.int64) * ROWS + tl.arange(0, ROWS)
    column = tl.arange(0, COLUMNS)[None, :]
    is_row, at = row < rows, row[:, None] * WIDTH + column
    inside = is_row[:, None] & (column < WIDTH)
    score = tl.load(scores + at, inside, 0.0).to(tl.float32)
    allowed = is_row[:, None] & (column < ACTIONS)
    if HAS_MASKS:
        allowed &= tl.load(masks + row[:, None] * mask_stride + column, allowed, 0) != 0
    logit = tl.where(allowed, score, -1e9)
    joint, entropy = tl.zeros([ROWS], tl.float32), tl.zeros([ROWS], tl.float32)
    of_chance = tl.zeros([ROWS, COLUMNS], tl.float32)
    of_entropy = tl.zeros([ROWS, COLUMNS], tl.float32)
    previous = tl.full([ROWS], -1, tl.int32)
    for turn in range(DRAWS):
        action = tl.load(actions + row * DRAWS + turn, is_row, 0).to(tl.int32)
        is_choice = (action != previous).to(tl.float32)
        shifted = logit - tl.max(logit, 1)[:, None]
        log_prob = shifted - tl.log(tl.sum(tl.exp(shifted), 1))[:, None]
        chance = tl.exp(log_prob)
        own_entropy = -tl.sum(chance * log_prob, 1)
        is_played = column == action[:, None]
        joint += is_choice * tl.sum(tl.where(is_played, log_prob, 0.0), 1)
        entropy += is_choice * own_entropy
        of_chance += is_choice[:, None] * (chance - is_played.to(tl.float32))
        of_entropy += is_choice[:, None] * chance * (log_prob + own_entropy[:, None])
        first = tl.where(action < PLAIN, action, action - (action - PLAIN) % KINDS)
        last = tl.where(action < PLAIN, action, first + KINDS - 1)
        logit = tl.where((column >= first[:, None]) & (column <= last[:, None]), -1e9, logit)
        previous = action

    ratio = tl.exp(joint - tl.load(old_log_probs + row, is_row, 0.0))
    advantage = tl.load(advantages + row, is_row, 0.0)
    is_clipped = tl.where(advantage > 0, ratio > 1 + clip, ratio < 1 - clip)
    weight = tl.where(is_clipped, 0.0, ratio * advantage)[:, None]
    slope = weight * of_chance + tl.load(bonus) / DRAWS * of_entropy
    error = value_weight * (score - tl.load(targets + row, is_row, 0.0)[:, None])
    slope = tl.where(column == ACTIONS, error, tl.where(allowed, slope, 0.0))
    tl.store(slopes + at, slope.to(slopes.dtype.element_ty), inside)
    tl.store(entropies + row, entropy / DRAWS, is_row)


class _WithSlopes(torch.autograd.Function):
    """Stands for a loss whose gradient is already known, and whose value nobody needs."""

    @staticmethod
    def forward(context: Any, scores: Tensor, slopes: Tensor) -> Tensor:
        context.slopes = slopes
        return scores.new_empty(())

    @staticmethod
    def backward(context: Any, _: Tensor) -> tuple[Tensor, None]:
        return context.slopes, None


def loss(
    scores: Tensor, batch: dict[str, Tensor], actions: Actions, settings: Settings, bonus: Tensor
) -> tuple[Tensor, Tensor]:
    """The same as `ppo.loss`, except that the loss serves only to take its gradient."""
    scores, (rows, width) = scores.contiguous(), scores.shape
    slopes, entropies = torch.empty_like(scores), scores.new_empty(rows, dtype=torch.float32)
    masks = batch["action_masks"].view(torch.uint8) if "action_masks" in batch else scores
    vectors = (batch[key].contiguous() for key in ("actions", "log_probs", "advantages", "targets"))
    columns = triton.next_power_of_2(width)
    block = MOST_SCORES // columns
    _slopes[(triton.cdiv(rows, block),)](
        scores, masks, *vectors, bonus, slopes, entropies, rows, masks.stride(0),
        settings.clip, settings.value_weight,
        actions.total, actions.plain, actions.kinds, width,
        "action_masks" in batch, batch["actions"].numel() // rows, block, columns,
    )  # fmt: skip
    return _WithSlopes.apply(scores, slopes), entropies
