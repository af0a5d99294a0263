"""The edges between the nodes of an observation, as PyTorch's tensors.

Each row of an observation is one agent's view. `info` has the same rows.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from .. import _core


def _bits(packed: Tensor) -> Tensor:
    """The bits of each byte, lowest first, along a new last axis."""
    return (
        packed[..., None] >> torch.arange(8, device=packed.device, dtype=torch.uint8) & 1
    ).float()


def _shown_edges(description: dict[str, Any], networks: list, is_red: bool) -> list[np.ndarray]:
    """`[2, edges]` for each network. The game mode may hide them from blue."""
    edges = [each.arrows().view(np.int32).reshape(-1, 2).T.astype(np.int64) for each in networks]
    return [each if is_red or description["shows_links"] else each[:, :0] for each in edges]


class ListEdges:
    """For blue's `focus` and `ranked`: which places of the list the network joins."""

    def __init__(self, description: dict[str, Any], networks: list) -> None:
        self._width = width = description["nodes"] + description["slots"]
        each = enumerate(_shown_edges(description, networks, is_red=False))
        keys = [(graph * width + source) * width + target for graph, (source, target) in each]
        # The last key lies past all that are looked for, so every search ends at one.
        self._keys = torch.from_numpy(np.sort(np.concatenate([*keys, [2**63 - 1]])))

    def __call__(self, info: dict[str, Tensor]) -> Tensor:
        """`[rows, places, places]`, true where an edge leads from the first place to the second."""
        nodes, graph = info["focus_nodes"].long(), info["graph"].long()
        self._keys = self._keys.to(nodes.device)
        wanted = ((graph[:, None] * self._width + nodes) * self._width)[:, :, None] + nodes[:, None]
        is_edge = self._keys[torch.searchsorted(self._keys, wanted)] == wanted
        return is_edge & (nodes >= 0)[:, :, None] & (nodes >= 0)[:, None]


class NodeEdges:
    """For `nodes`, `packed` and `bits`: one graph, with a part for each row. See `pyg.Graphs`."""

    def __init__(
        self, description: dict[str, Any], networks: list, observation: str, is_red: bool
    ) -> None:
        self._layout, _, flags = observation.partition(":")
        if self._layout not in ("nodes", "packed", "bits"):
            raise ValueError("edge_index needs the observation 'nodes', 'packed' or 'bits'")
        features = flags.split(",") if flags else _core.NODE_FEATURES
        if not {"isolated", "present"} <= set(features):
            raise ValueError(
                "edge_index needs the flags isolated and present among those of 'bits'"
            )
        self._present = (
            _core.RED_NODE_FEATURES.index("known") if is_red else features.index("present")
        )
        self._isolated = None if is_red else features.index("isolated")
        self._first_slot = description["nodes"]
        self._width = self._first_slot + description["slots"]
        edges = _shown_edges(description, networks, is_red)
        self._edges = torch.from_numpy(np.concatenate(edges, 1))
        self._counts = torch.tensor([each.shape[1] for each in edges])

    def _features(self, observation: Tensor) -> Tensor:
        if self._layout == "packed":
            return torch.cat([_bits(observation[:, 0]), observation[:, 1:].mT / 255], -1)
        if self._layout == "bits":
            return _bits(observation).flatten(2)[..., : self._width].transpose(1, 2)
        return observation

    def __call__(self, observation: Tensor, info: dict[str, Tensor]) -> dict[str, Tensor]:
        x = self._features(observation)
        (envs, width, _), device = x.shape, x.device
        self._edges, self._counts = self._edges.to(device), self._counts.to(device)
        graph = info["graph"].long()
        counts, starts = self._counts[graph], (self._counts.cumsum(0) - self._counts)[graph]
        env = torch.repeat_interleave(counts)
        place = torch.arange(len(env), device=device) + (starts - counts.cumsum(0) + counts)[env]
        source, target = self._edges[:, place]

        decoy = torch.full_like(env, -1)
        slots = info["decoy_edges"].unbind(1) if "decoy_edges" in info else ()
        for slot, ends in enumerate(slots):
            holds = (ends[env, 0] == source.minimum(target)) & (
                ends[env, 1] == source.maximum(target)
            )
            decoy = decoy.masked_fill(holds, self._first_slot + slot)
        tapped = decoy >= 0
        up_to_decoys = torch.stack([source, torch.where(tapped, decoy, target)]) + env * width
        from_decoys = (torch.stack([decoy, target]) + env * width)[:, tapped]
        edge_index = torch.cat([up_to_decoys, from_decoys], 1)

        x = x.reshape(envs * width, -1)
        mask = x[:, self._present] > 0
        is_linked = mask if self._isolated is None else mask & (x[:, self._isolated] == 0)
        connected = is_linked[edge_index].all(0)
        batch = torch.arange(envs, device=device).repeat_interleave(width)
        return {"x": x, "edge_index": edge_index[:, connected], "batch": batch, "mask": mask}
