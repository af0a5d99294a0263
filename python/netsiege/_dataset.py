"""Reads what `netsiege record` wrote."""

import csv
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

from . import _inputs

Tensors = dict[str, np.ndarray]
_DTYPES = {"BOOL": "bool", "U8": "uint8", "I32": "int32", "F32": "float32"}


def _map(path: Path) -> Tensors:
    """Views of a safetensors file, in place. Writes to them never reach the file."""
    try:
        data = np.memmap(path, np.uint8, "c")
        start = 8 + int(data[:8].view("<u8")[0])
        return {
            name: np.ndarray(t["shape"], _DTYPES[t["dtype"]], data, start + t["data_offsets"][0])
            for name, t in json.loads(data[8:start].tobytes()).items()
        }
    except (ValueError, TypeError, KeyError) as error:
        raise ValueError(f"{path}: this is not a whole shard: {error}") from error


def _manifest(folder: Path) -> dict[str, Any]:
    path = folder / "manifest.json"
    try:
        manifest = json.loads(path.read_bytes())
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error
    if not isinstance(manifest, dict) or manifest.get("format") not in (
        "netsiege-dataset",
        "netsiege-parts",
    ):
        raise ValueError(f"{path}: this is not the manifest of a netsiege dataset")
    if manifest["version"] > 1:
        raise ValueError(f"{path}: a later netsiege wrote this dataset; upgrade to read it")
    return manifest


class Dataset:
    """A recorded folder. Unless `partial`, one whose recording did not finish is refused."""

    def __init__(self, path: _inputs.Path, partial: bool = False) -> None:
        self.path = Path(path)
        self.manifest = _manifest(self.path)
        folders = [self.path / name for name in self.manifest.get("parts", ["."])]
        self._parts = [(folder, _manifest(folder)) for folder in folders]
        if not partial and not all(manifest["complete"] for _, manifest in self._parts):
            raise ValueError(
                f"{path}: the recording did not finish; resume it, or pass partial=True"
            )
        self.num_envs: int = sum(manifest["recipe"]["envs"] for _, manifest in self._parts)
        self.num_actions: int = self._parts[0][1]["actions"]

    @staticmethod
    def _shards(folder: Path, manifest: dict[str, Any]) -> Iterator[Tensors]:
        index = 0
        while (path := folder / f"shard-{index:06}.safetensors").exists():
            yield _map(path)
            index += 1
        if index * manifest["steps_per_shard"] < manifest["steps"]:
            raise ValueError(f"{path} is missing; `netsiege record --resume` makes it again")

    def shards(self) -> Iterator[Tensors]:
        """Each shard's tensors, mapped and not copied. A dataset in parts gives one part after another."""
        for part in self._parts:
            yield from self._shards(*part)

    def __getitem__(self, name: str) -> np.ndarray:
        """A `[steps, envs, ...]` tensor of the whole dataset, in memory."""
        if name.startswith(("final_", "last_")):
            raise KeyError(f"{name} is not [steps, envs]; read it from shards() or episodes()")
        parts = [[shard[name] for shard in self._shards(*part)] for part in self._parts]
        return np.concatenate([np.concatenate(shards) for shards in parts], 1)

    def episodes(self) -> Iterator[Tensors]:
        """Each finished episode. Its `observations` end with the final one, so they are one longer."""
        for folder, manifest in self._parts:
            shards, size = list(self._shards(folder, manifest)), manifest["steps_per_shard"]
            with open(folder / "episodes.csv", newline="") as file:
                for row in csv.DictReader(file):
                    env, start = (
                        int(row["env"]) - manifest["recipe"]["first_env"],
                        int(row["first_step"]),
                    )
                    yield _episode(shards, size, env, start, start + int(row["length"]))

    def to_minari(self, dataset_id: str, **details: Any) -> Any:
        """Stores the finished episodes with Minari. `details` go to `create_dataset_from_buffers`."""
        import minari
        from minari.data_collector import EpisodeBuffer

        sample = next(self.shards())["observations"]
        highest = 255 if sample.dtype == np.uint8 else 1
        names = {"terminations": "terminated", "truncations": "truncated"}
        names |= {name: name for name in ("observations", "actions", "rewards")}
        return minari.create_dataset_from_buffers(
            dataset_id,
            (
                EpisodeBuffer(**{k: each[v] for k, v in names.items()}, infos={})
                for each in self.episodes()
            ),
            observation_space=spaces.Box(0, highest, sample.shape[2:], sample.dtype.type),
            action_space=spaces.Discrete(self.num_actions),
            **{"algorithm_name": self._parts[0][1]["recipe"]["policy"]} | details,
        )


def _episode(shards: list[Tensors], size: int, env: int, start: int, end: int) -> Tensors:
    indices = range(start // size, (end - 1) // size + 1)
    last = shards[indices[-1]]
    (row,) = np.flatnonzero((last["final_index"] == [(end - 1) % size, env]).all(1))
    episode = {}
    for name in (name for name in last if not name.startswith(("final_", "last_"))):
        pieces = [shards[i][name][max(start - i * size, 0) : end - i * size, env] for i in indices]
        final = [last[f"final_{name}"][row : row + 1]] if f"final_{name}" in last else []
        episode[name] = np.concatenate(pieces + final)
    return episode
