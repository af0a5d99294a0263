"""One side in training: the games that it plays, and the learner that they feed."""

import json
import warnings
from typing import Any

import numpy as np
import torch

import netsiege
from netsiege import _core

from . import checkpoint, ranks
from .checkpoint import Checkpoint, Progress, Run
from .game import reward_in_training, sample_of
from .imitation import Imitation
from .networks import Mlp, Network, NodeShared
from .ppo import Learner
from .settings import Settings
from .speed import quickened

#: About what the engine reports of an agent's step, apart from its observation and its mask.
_OUTCOME_BYTES = 128


def network_for(env: netsiege.VectorEnv, settings: Settings) -> Network:
    """Every rank starts from the same weights, which are those of the game's seed."""
    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(env.games.description["seed"])
        if settings.architecture == "mlp":
            return Mlp(env, settings.hidden)
        return NodeShared(env, settings.hidden, settings.width)


def _check_host_memory(env: netsiege.VectorEnv, network: Network, settings: Settings) -> None:
    """A host that runs out of memory kills the process, and gives no error to catch."""
    inputs, actions = network.sizes
    observed = inputs * np.dtype(env.single_observation_space.dtype).itemsize
    # A rollout is held up to four times on its way from the engine to the learner.
    a_step = 4 * (observed + actions + _OUTCOME_BYTES)
    a_step += 4 * network.floats_a_row() // settings.minibatches
    an_env = a_step * env.games.side.agents * (settings.horizon + 1)
    fitting = _core.spare_memory() // (an_env * ranks.on_this_host())
    if fitting < settings.envs:
        raise MemoryError(
            "the learner's rollouts need more memory than the host has left, "
            f"which is enough for {fitting:,} environments"
        )


def training_env(game: _core.Game, settings: Settings, rival: Any) -> netsiege.VectorEnv:
    """This rank's games. A `rival` replaces the game's own opponent."""
    env = netsiege.make_vec(
        config=game,
        reward=reward_in_training(game, settings.node_bonus),
        num_envs=settings.envs,
        first_env=ranks.rank() * settings.envs,
        device=settings.device,
        api=settings.api,
        autoreset_mode="same_step",
        output="torch",
        copy=False,
        **{rival.side: rival} if rival else {},
    )
    if env.path == "host" and settings.device != "cpu":
        warnings.warn(
            f"the learner runs on the CPU, which is far slower than on CUDA: {env.path_reason}",
            stacklevel=2,
        )
    return env


class Trainee:
    """`out` is where the policy will be saved, and `rival` replaces the game's own opponent."""

    def __init__(
        self, out: str, game: _core.Game, settings: Settings, rival: netsiege.Policy | None = None
    ) -> None:
        self.out, self._settings = out, settings
        if not ranks.has_cuda(settings.device):
            # The learner needs far more than the games, so its limit is the one to report.
            with sample_of(game) as sample:
                _check_host_memory(sample, network_for(sample, settings), settings)
        self.env = training_env(game, settings, rival)
        self.learner = Learner(network_for(self.env, settings), settings)
        #: Its earlier policies, which its rival meets under self-play.
        self.past: list[netsiege.Policy] = []

    def policy(self) -> netsiege.Policy:
        """The one that is saved and measured."""
        network = self.learner.network.at_temperature(self._settings.temperature)
        return netsiege.Policy.from_torch(network, self.env)

    def _exploring(self) -> netsiege.Policy:
        return netsiege.Policy.from_torch(self.learner.network, self.env)

    def prepare(self, seed: int) -> None:
        """Does all the compiling, and starts the games."""
        if self.env.path == "host":
            _check_host_memory(self.env, self.learner.network, self._settings)
        # This rollout also shows where the later ones will lie.
        steps = self.env.rollout(self._exploring(), self._settings.horizon)
        if steps["rewards"].is_cuda:
            torch.cuda.set_device(steps["rewards"].device)
        self.update = quickened(self.learner.to(steps["rewards"].device), steps)
        imitates = self._settings.imitate > 0 and self.env.side == "blue"
        self._imitation = Imitation(self.env, self.learner) if imitates else None
        self.env.reset(seed=seed)
        self.env.synchronize()

    def advance(self, done: float) -> None:
        """Plays a rollout, and learns from it. `done` is the share of the run that is over."""
        if self._imitation and done < self._settings.imitate:
            self._imitation.advance(done / self._settings.imitate)
        else:
            self.update(self.env.rollout(self._exploring(), self._settings.horizon))

    def checkpoint(self, run: Run, progress: Progress) -> Checkpoint:
        """Raises if the weights are no longer finite, so that they never replace good ones."""
        design = json.loads(self.policy().held.filled().design())
        learner = {name: each.cpu().numpy() for name, each in self.learner.state_dict().items()}
        past = [policy.held.filled().parameters() for policy in self.past]
        return Checkpoint(checkpoint.path_beside(self.out), run, progress, design, learner, past)

    def save_policy(self, config: str, training: str) -> None:
        self.policy().held.filled().with_origin(config, training).save(self.out)

    def restore(self, saved: Checkpoint) -> None:
        """Takes the learner of a checkpoint, whose policy must have the same design."""
        core = self.policy().held.core
        saved.check_design(json.loads(core.design()))
        try:
            for name, tensor in self.learner.state_dict().items():
                tensor.copy_(torch.from_numpy(saved.learner[name]).view_as(tensor))
            self.past = [netsiege.Policy(core.with_parameters(each)) for each in saved.past]
        except (KeyError, RuntimeError, TypeError) as error:
            raise ValueError(f"{saved.path}: this is not a whole checkpoint") from error
