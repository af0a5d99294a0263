"""What `--resume` reads: a learner, its run and how far that has come. It lies beside the policy.

Version 2 is safetensors with a digest. Version 1 was a file of `torch.save`, and holds no run.
"""

import dataclasses
import io
import json
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import torch

from netsiege import _core

_FORMAT, _VERSION = "netsiege-training", 2
#: Before this version, a crafted file could run code even under `weights_only` (CVE-2026-24747).
_FIRST_SAFE_PYTORCH = "2.10"


@dataclasses.dataclass
class Progress:
    """The steps and seconds of training so far, over every start of one run."""

    steps: int = 0
    seconds: float = 0.0
    #: For each time that it was resumed: the `steps` until then, and the `settings` that it had.
    stops: list[dict[str, Any]] = dataclasses.field(default_factory=list)


@dataclasses.dataclass(frozen=True)
class Run:
    """What a run was asked to do."""

    #: A random word, which tells a rival's checkpoint from that of another run.
    identity: str
    #: The game with the paths of its files, and the same game with their digests.
    game: dict[str, Any]
    config: dict[str, Any]
    settings: dict[str, Any]
    #: The folder of its curves, from the checkpoint's folder.
    logdir: str


@dataclasses.dataclass(frozen=True)
class Checkpoint:
    path: Path
    run: Run | None
    progress: Progress
    #: The design of the policy, as its file has it.
    design: dict[str, Any]
    #: The learner's `state_dict`, and the weights of its earlier policies under self-play.
    learner: dict[str, np.ndarray]
    past: list[np.ndarray]

    def check_design(self, design: dict[str, Any]) -> None:
        for part, own in design.items():
            if self.design.get(part) != own:
                raise ValueError(
                    f"{self.path}: its {part} is {json.dumps(self.design.get(part))}, but these "
                    f"options give {json.dumps(own)}; resume with the options that it started with"
                )

    def save(self) -> None:
        """A kill leaves the file whole, new or old."""
        parts = {"run": vars(self.run), "progress": vars(self.progress), "design": self.design}
        about = {name: json.dumps(part) for name, part in parts.items()}
        vectors = {f"learner.{name}": array.ravel() for name, array in self.learner.items()}
        vectors |= {f"past.{index:09}": array for index, array in enumerate(self.past)}
        _core.save_vectors(
            self.path, about | {"format": _FORMAT, "version": str(_VERSION)}, vectors
        )


def path_beside(out: str) -> Path:
    return Path(f"{out}.checkpoint")


def read(out: str) -> Checkpoint | None:
    """Reads the checkpoint of a policy file, if there is one. No code in it is run."""
    path = path_beside(out)
    if not path.exists():
        return None
    file = path.read_bytes()
    try:
        return (_version_1 if file.startswith(b"PK\x03\x04") else _version_2)(path, file)
    except (KeyError, TypeError, AttributeError) as error:
        raise ValueError(f"{path}: this is not a whole checkpoint") from error
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error


def _version_2(path: Path, file: bytes) -> Checkpoint:
    about, vectors, is_whole = _core.parse_vectors(file)
    if about.get("format") != _FORMAT:
        raise ValueError("this is not a checkpoint of netsiege.train")
    if about["version"].isdecimal() and int(about["version"]) > _VERSION:
        raise ValueError("a later netsiege wrote this checkpoint; upgrade to read it")
    if not is_whole:
        raise ValueError("this checkpoint is damaged: its contents do not match its digest")
    run, progress, design = (json.loads(about[name]) for name in ("run", "progress", "design"))
    past = [vectors.pop(name) for name in sorted(vectors) if name.startswith("past.")]
    learner = {name.removeprefix("learner."): vector for name, vector in vectors.items()}
    return Checkpoint(path, Run(**run), Progress(**progress), design, learner, past)


def _version_1(path: Path, file: bytes) -> Checkpoint:
    if torch.__version__ < _FIRST_SAFE_PYTORCH:
        raise ValueError(
            f"netsiege 0.1 wrote this with torch.save, and PyTorch {torch.__version__} could run "
            f"code that is hidden in such a file; upgrade PyTorch to {_FIRST_SAFE_PYTORCH} or later"
        )
    try:
        # PyTorch writes a checksum for each member of its archive, but never checks one.
        if damaged := zipfile.ZipFile(io.BytesIO(file)).testzip():
            raise zipfile.BadZipFile(damaged)
        state = torch.load(io.BytesIO(file), "cpu", weights_only=True)
    except Exception as error:
        raise ValueError("this is not a whole checkpoint: it is damaged or cut short") from error
    if not isinstance(state, dict) or (state.get("format"), state.get("version")) != (_FORMAT, 1):
        raise ValueError("this is not a checkpoint of netsiege.train")
    learner = {name: tensor.numpy() for name, tensor in state["learner"].items()}
    past = [tensor.numpy() for tensor in state.get("past", [])]
    progress = Progress(int(state["steps"]), float(state["seconds"]))
    return Checkpoint(path, None, progress, json.loads(state["design"]), learner, past)
