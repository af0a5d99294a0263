"""The files that a run writes, and what they say about it."""

import contextlib
import json
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import netsiege

from . import checkpoint, ranks
from .checkpoint import Checkpoint, Progress, Run
from .plan import Plan
from .trainee import Trainee


class Outputs:
    """Saves every trainee's checkpoint and policy file. Only rank 0 writes."""

    def __init__(self, plan: Plan, trainees: list[Trainee]) -> None:
        self._trainees, self._configs = trainees, [game.shareable() for game in plan.games]
        self._model = plan.settings.model
        # A folder that holds a checkpoint and its curves can be moved as a whole.
        logdir, home = Path(plan.settings.logdir).resolve(), Path(plan.outs[0]).parent.resolve()
        logdir = logdir.relative_to(home) if logdir.is_relative_to(home) else logdir
        identities = (each.run.identity for each in plan.checkpoints if each.run)
        game, config = json.loads(plan.games[0].config()), json.loads(self._configs[0])
        # A file of rules is often edited while a run waits to be resumed, so the run keeps the text.
        if "own_rules" in config:
            game["own_rules"] = config["own_rules"]
        self._run = Run(
            identity=next(identities, secrets.token_hex(8)),
            game=game,
            config=config,
            settings=plan.settings.stored(),
            logdir=str(logdir),
        )
        #: Checkpoints of a run that is being replaced, which must never be mixed with this one's.
        self._replaced = [] if plan.checkpoints else list(map(checkpoint.path_beside, plan.outs))

    def _training(self, progress: Progress) -> dict[str, Any]:
        """How the policy was trained. It has no times, so a repeated run writes the same file."""
        env = self._trainees[0].env
        facts = {"side": env.side, "device": env.device_name, "ranks": ranks.count()}
        facts["observation"] = env.games.side.observation
        facts |= {"steps": progress.steps, "stops": progress.stops}
        if self._model:
            facts["model"] = Path(self._model).name
        unused = ("architecture", "hidden") if self._model else ()
        return facts | {
            "settings": {k: v for k, v in self._run.settings.items() if k not in unused}
        }

    def description(self, progress: Progress) -> dict[str, Any]:
        """What the policy file, `--json` and TensorBoard all say."""
        seed = self._trainees[0].env.games.description["seed"]
        about = {"version": netsiege.__version__, "seed": seed, "config": self._run.config}
        return about | {"training": self._training(progress)}

    def checkpoints(self, progress: Progress) -> list[Checkpoint]:
        return [trainee.checkpoint(self._run, progress) for trainee in self._trainees]

    def save(self, progress: Progress) -> None:
        """Checkpoints go first, so that a kill never leaves a policy file that can't be resumed."""
        if ranks.rank():
            return
        checkpoints = self.checkpoints(progress)
        # The first of the new checkpoints takes the place of the last of the old.
        for path in self._replaced[:-1]:
            path.unlink(missing_ok=True)
        self._replaced = []
        for each in reversed(checkpoints):
            each.save()
        training = json.dumps(self._training(progress))
        for trainee, config in zip(self._trainees, self._configs, strict=True):
            trainee.save_policy(config, training)

    @contextlib.contextmanager
    def saved_at_the_end(self, progress: Progress) -> Iterator[None]:
        """Saves when training ends. If it ends with an error, what was learned is kept if it can be."""
        steps_before = progress.steps
        try:
            yield
        except Exception:
            if progress.steps > steps_before:
                with contextlib.suppress(Exception):
                    self.save(progress)
            raise
        # torchrun kills every rank once one has ended, so the others wait for the save.
        ranks.from_first(lambda: self.save(progress))
