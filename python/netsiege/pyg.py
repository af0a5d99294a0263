"""Observations as PyTorch Geometric graphs."""

from typing import Any

import torch
from torch_geometric.data import Data

import netsiege

from ._arrays.edges import NodeEdges

__all__ = ["Graphs"]


class Graphs:
    """Turns a batch's `nodes`, `packed` or `bits` observations into one graph of many parts.

    There is a part for each game or, with several defenders, for each defender of each game. A part
    has `M = num_nodes + num_slots` rows, and row `part * M + node` is that node. Some rows are
    padding: empty decoy slots, the nodes that a pool's smaller networks lack, those of other
    defenders' zones, and those that red does not know.

    Args:
        env: The environment whose observations you will pass. Under `bits`, its flags must include
            `isolated` and `present`.
        side: Whose observations to take, if `env` is a `MultiEnv` with both sides.
    """

    def __init__(self, env: netsiege.VectorEnv, side: str | None = None) -> None:
        batch: Any = env.unwrapped
        games = batch.games
        description, sides = games.description, list(games.sides)
        if side not in sides and (side is not None or len(sides) > 1):
            raise ValueError(f"side: expected one of {sides}, not {side!r}")
        self._side, self._is_grouped = side or sides[0], games.conventions.by_side
        self._has_agents = self._is_grouped or games.side.agents > 1
        if games.conventions.flatten:
            raise ValueError("Graphs needs observations without flatten")
        games.batch()
        layout = games.sides[self._side].observation
        self._edges = NodeEdges(description, games.networks, layout, self._side == "red")

    def _by_part(self, given: Any, device: Any = None) -> torch.Tensor:
        tensor = torch.as_tensor(given[self._side] if self._is_grouped else given, device=device)
        return tensor.flatten(0, 1) if self._has_agents else tensor

    def __call__(self, observation: Any, info: dict[str, Any]) -> Data:
        """Builds the graph of one step, from what `reset` or `step` returned.

        Returns:
            A `Data` whose `x` has `NODE_FEATURES` or `RED_NODE_FEATURES` for each row: from `packed`
                the first nine, and from `bits` its flags. For blue, `edge_index` has the present
                edges: none at an isolated node, each decoy in place of its edge, and none at all if
                the game mode hides connections. For red, it has the network's edges as they were
                loaded. No edge touches padding. `batch` is each row's part. `mask` is false for
                padding, so pool over `x[mask]` and `batch[mask]`.
        """
        rows = self._by_part(observation)
        keys = ("graph",) if self._side == "red" else ("graph", "decoy_edges")
        return Data(
            **self._edges(rows, {key: self._by_part(info[key], rows.device) for key in keys})
        )
