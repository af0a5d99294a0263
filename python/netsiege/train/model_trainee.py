"""One side in training under `--model`. It does for a user's own module what `Trainee` does."""

import dataclasses
import gc
import json
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import nn

import netsiege
from netsiege import _core

from . import checkpoint, ranks
from .checkpoint import Checkpoint, Progress, Run
from .model import Interface, Model, built, class_named
from .model_learner import ModelLearner
from .model_policy import ModelPolicy, arrays_of, fill
from .settings import Settings
from .speed import paced
from .trainee import training_env


def untrained(env: netsiege.VectorEnv, settings: Settings) -> ModelPolicy:
    """Every rank starts from the same weights, which are those of the game's seed."""
    kind, interface = class_named(settings.model), Interface.of(env.games, env.side)
    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(env.games.description["seed"])
        return ModelPolicy(built(kind, interface), interface)


def _vector_of(module: nn.Module) -> np.ndarray:
    return np.concatenate([array.ravel() for array in arrays_of(module.state_dict()).values()])


def _never_waits(work: Callable[[], None]) -> bool:
    """Does the work, but only up to any point where the host would wait for the GPU."""
    before = torch.cuda.get_sync_debug_mode()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Synchronization debug mode")
        torch.cuda.set_sync_debug_mode("error")
    try:
        work()
    except RuntimeError as error:
        if "synchronizing CUDA operation" not in str(error):
            raise
        return False
    finally:
        torch.cuda.set_sync_debug_mode(before)
    return True


def _recorded(learner: ModelLearner) -> Callable[[], None]:
    """`learner.advance` as a CUDA graph, if the module allows that."""
    torch.cuda.set_device(learner.device)
    before = {name: each.clone() for name, each in learner.state_dict().items()}
    graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    # A first turn loads the kernels, which a graph can't do. What it learned is then undone.
    with torch.cuda.stream(stream):
        can_be_recorded = _never_waits(learner.advance)
    torch.cuda.current_stream().wait_stream(stream)
    for name, each in learner.state_dict().items():
        each.copy_(before[name])
    if not can_be_recorded:
        return learner.advance
    gc.collect()  # As in `speed.py`.
    with torch.cuda.graph(graph, stream=stream):
        learner.advance()
    return paced([graph.replay])


class ModelTrainee:
    def __init__(
        self, out: str, game: _core.Game, settings: Settings, rival: ModelPolicy | None = None
    ) -> None:
        self.out, self.env = out, training_env(game, settings, rival)
        first = untrained(self.env, settings)
        model = Model(first.module, self.env.games, first.interface)
        self.learner = ModelLearner(model, self.env, settings)
        self._advance: Callable[[], None] = self.learner.advance
        self._imitated = settings.imitate * (self.env.side == "blue")
        self.past: list[ModelPolicy] = []

    def policy(self) -> ModelPolicy:
        return ModelPolicy(self.learner.model.module, self.learner.model.interface)

    def prepare(self, seed: int) -> None:
        torch.manual_seed((seed + ranks.rank()) % 2**64)
        is_alone = self.env.games.opponent is None and ranks.count() == 1
        if self.env.path == "cuda" and is_alone:
            self._advance = _recorded(self.learner)
        self.learner.start(seed)

    def advance(self, done: float) -> None:
        if done < self._imitated:
            self.learner.remaining.fill_(1 - done / self._imitated)
            self.learner.imitate()
        else:
            self._advance()

    def _design(self) -> dict[str, Any]:
        model = self.learner.model
        design = {"architecture": {"kind": "model", "class": type(model.module).__name__}}
        return json.loads(json.dumps(design | {"game": dataclasses.asdict(model.interface)}))

    def checkpoint(self, run: Run, progress: Progress) -> Checkpoint:
        """Raises if the weights are no longer finite, so that they never replace good ones."""
        learner = arrays_of(self.learner.state_dict())
        if not all(each.isfinite().all() for each in self.learner.model.module.parameters()):
            raise ValueError("the model's weights are no longer finite; lower --learning-rate")
        past = [_vector_of(policy.module) for policy in self.past]
        path = checkpoint.path_beside(self.out)
        return Checkpoint(path, run, progress, self._design(), learner, past)

    def save_policy(self, config: str, training: str) -> None:
        self.policy().save(self.out, config, training)

    def restore(self, saved: Checkpoint) -> None:
        saved.check_design(self._design())
        fill(self.learner.state_dict(), saved.learner, saved.path)
        self.past = [self.policy() for _ in saved.past]
        for policy, vector in zip(self.past, saved.past, strict=True):
            tensors = policy.module.state_dict()
            parts = np.split(vector, np.cumsum([each.numel() for each in tensors.values()])[:-1])
            fill(tensors, dict(zip(tensors, parts, strict=True)), saved.path)
