"""Two networks for the trainer's `--model`: one with a memory, and one that follows edges.

    python -m netsiege.train --task outbreak-100-v1 --model examples/models.py:Recurrent
    python -m netsiege.train --task outbreak-100-v1 --model examples/models.py:Graph

Both read a `ranked` list, and score each of its nodes with the same weights.
"""

import torch
from torch import Tensor, nn

import netsiege
from netsiege.train import Interface

FEATURES, WIDTH, HIDDEN = len(netsiege.RANKED_NODE_FEATURES), 32, 64

torch.set_float32_matmul_precision("high")


class OnNodes(nn.Module):
    """What both share: from a code for each node and one for the whole, the logits and the value."""

    def __init__(self, game: Interface) -> None:
        super().__init__()
        places = game.shape[0] // FEATURES - 1
        self.encode = nn.Sequential(nn.Linear(FEATURES, WIDTH), nn.ReLU())
        self.pool = nn.Sequential(nn.Linear(FEATURES + 2 * WIDTH, HIDDEN), nn.ReLU())
        self.own, self.context = nn.Linear(WIDTH, WIDTH), nn.Linear(HIDDEN, WIDTH)
        self.on_nodes = nn.Linear(WIDTH, game.kinds)
        self.plain = nn.Linear(HIDDEN, game.actions - places * game.kinds)
        self.value = nn.Linear(HIDDEN, 1)
        # The first policy then tries all actions about equally.
        for layer in self.on_nodes, self.plain:
            layer.weight.data *= 0.01
            layer.bias.data *= 0

    def parts(self, observation: Tensor) -> tuple[Tensor, Tensor]:
        """The summary, and each node's code. Features that are spread around 0 are learned sooner."""
        rows = (4 * observation - 1).unflatten(1, (-1, FEATURES))
        return rows[:, 0], self.encode(rows[:, 1:])

    def whole(self, summary: Tensor, codes: Tensor) -> Tensor:
        return self.pool(torch.cat([summary, codes.mean(1), codes.max(1).values], 1))

    def scores(self, codes: Tensor, whole: Tensor) -> tuple[Tensor, Tensor]:
        on_nodes = self.on_nodes((self.own(codes) + self.context(whole)[:, None]).relu())
        return torch.cat([self.plain(whole), on_nodes.flatten(1)], 1), self.value(whole)


class Recurrent(OnNodes):
    """A GRU remembers how the outbreak has gone so far."""

    memory_size, unroll = HIDDEN, 4

    def __init__(self, game: Interface) -> None:
        super().__init__(game)
        self.cell = nn.GRUCell(HIDDEN, HIDDEN)

    def forward(self, observation: Tensor, memory: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        summary, codes = self.parts(observation)
        whole = self.whole(summary, codes)
        memory = self.cell(whole, memory)
        return *self.scores(codes, whole + memory), memory


class Graph(OnNodes):
    """Each node hears from its neighbours in the list before it is scored."""

    def __init__(self, game: Interface) -> None:
        super().__init__(game)
        self.message = nn.Linear(WIDTH, WIDTH, bias=False)

    def forward(self, observation: Tensor, adjacency: Tensor) -> tuple[Tensor, Tensor]:
        summary, codes = self.parts(observation)
        codes = (codes + self.message(adjacency.float() @ codes / 4)).relu()
        return self.scores(codes, self.whole(summary, codes))
