"""The trainer from top to bottom: make the game, play and learn by turns, save, and compare."""

import contextlib
import copy
import dataclasses
import functools
import math
import signal
import sys
import threading
import time
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import torch

import netsiege

from . import STARTED, command_line, plan, ranks, report, seeds, validation
from .checkpoint import Progress
from .command_line import Typed
from .game import held_out
from .model_trainee import ModelTrainee
from .outputs import Outputs
from .plan import Plan
from .self_play import League, untrained_rival
from .settings import Settings
from .speed import threads_for
from .trainee import Trainee
from .validation import Validation

#: Looking at the totals makes the host wait for the GPU, so it happens only this often.
_SECONDS_BETWEEN_LOOKS = 0.25


@contextlib.contextmanager
def signals_noted() -> Iterator[list[int]]:
    """Puts off Ctrl-C, a scheduler's SIGTERM and a hang-up, so that the run can save first."""
    noted: list[int] = []
    names = ["SIGINT", "SIGTERM", "SIGHUP"] * (
        threading.current_thread() is threading.main_thread()
    )
    before = {n: signal.getsignal(n) for n in signal.Signals if n.name in names}
    # Under `nohup`, a hang-up stays ignored.
    before = {n: was for n, was in before.items() if (n.name, was) != ("SIGHUP", signal.SIG_IGN)}
    for number in before:
        signal.signal(number, lambda number, _: noted.append(number))
    try:
        yield noted
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def make_trainees(planned: Plan, until_the_end: contextlib.ExitStack) -> list[Trainee]:
    """The side of `--out`, and under self-play its rival."""
    settings, trainees = planned.settings, []
    kind: Any = ModelTrainee if settings.model else Trainee
    rival = untrained_rival(planned.games[1], settings) if settings.self_play else None
    for out, game in zip(planned.outs, planned.games, strict=True):
        trainees.append(kind(out, game, settings, rival))
        until_the_end.callback(trainees[-1].env.close)
        rival = rival and trainees[-1].policy()
    return trainees


def resume(trainees: list[Trainee], planned: Plan) -> Progress:
    """Gives each trainee its checkpoint, if there are any. The first says how far the run is."""
    settings, progress, said = planned.settings, Progress(), "no checkpoint yet, so starting"
    for trainee, saved in zip(trainees, planned.checkpoints, strict=False):
        trainee.restore(saved)
    if planned.checkpoints:
        progress, run = copy.deepcopy(planned.checkpoints[0].progress), planned.checkpoints[0].run
        before = run and run.settings
        if before != settings.stored() or settings.share_done(progress.steps, progress.seconds) < 1:
            progress.stops.append({"steps": progress.steps, "settings": before})
        said = f"resuming after {progress.steps:,} steps and {progress.seconds:.1f} s"
    if settings.resume and ranks.rank() == 0:
        report.say(f"netsiege: {settings.out}: {said}")
    return progress


def _taken(totals: torch.Tensor) -> list[float]:
    """A learner's totals since they were last taken. This waits for the GPU."""
    numbers = ranks.averaged(totals).tolist()
    totals.zero_()
    return numbers


def learn(
    trainees: list[Trainee],
    progress: Progress,
    settings: Settings,
    outputs: Outputs,
    until: float,
    validating: netsiege.VectorEnv | None,
) -> float:
    """Plays and learns by turns, to the run's end or `until` steps. Returns when the first began."""
    # A resumed run must not replay the games that it began with.
    description = outputs.description(progress)
    seed = (description["seed"] + 2 * progress.steps) % 2**64
    for trainee in trainees:
        trainee.prepare(seed)
    league = League(trainees, seed) if settings.self_play else None
    curves = report.Curves(settings.logdir, description, progress) if ranks.rank() == 0 else None
    validator = validating and Validation(validating, settings.logdir, progress.steps)

    began, earlier, stop = time.perf_counter(), progress.seconds, 0.0
    done, looked, saved = settings.share_done(progress.steps, earlier), earlier, earlier

    def agreed() -> list[float]:
        """All ranks go by one clock, and stop when any of them gets a signal."""
        return ranks.largest(earlier + time.perf_counter() - began, max(noted, default=0))

    with signals_noted() as noted, outputs.saved_at_the_end(progress):
        while done < 1 and progress.steps < until and not stop:
            if league:
                league.pair_off(done)
            for trainee in trainees:
                trainee.learner.remaining.fill_(1 - done)
                trainee.advance(done)
                progress.steps += settings.horizon * settings.envs * ranks.count()
            progress.seconds, stop = agreed()
            done = settings.share_done(progress.steps, progress.seconds)
            if done >= 1 or stop or progress.seconds >= looked + _SECONDS_BETWEEN_LOOKS:
                named = zip(("", "rival/"), trainees, strict=False)
                totals = {start: _taken(trainee.learner.totals) for start, trainee in named}
                # Now that the GPU has caught up, the time covers all the steps that are counted.
                progress.seconds, stop = agreed()
                done, looked = (
                    settings.share_done(progress.steps, progress.seconds),
                    progress.seconds,
                )
                if curves:
                    curves.add(totals, progress, done)
            if curves and validator and (progress.steps >= validator.due or done >= 1):
                curves.plot(validator.measure(trainees[0].policy(), progress.steps), progress.steps)
            if progress.seconds >= saved + settings.checkpoint_every:
                outputs.save(progress)
                saved = progress.seconds
    if curves:
        curves.close()
    if stop:
        if curves:
            report.say(f"netsiege: stopped; {settings.out} is saved, and --resume goes on")
        raise SystemExit(128 + int(stop))
    return began


def train(typed: Typed, device: str, started: float) -> dict[str, Any]:
    """One run, from its options to its result. Only rank 0 has a result."""
    with contextlib.ExitStack() as until_the_end:
        planned = ranks.from_first(lambda: plan.make(typed, until_the_end))
        unseen = held_out(planned.games[0]) if ranks.rank() == 0 else None
        api = typed.settings.get("api", Settings.api)

        # A module then plays where its weights are.
        form = {"output": "torch", "copy": False} if planned.settings.model else {}

        def env_of_unseen(**opponent: Any) -> netsiege.VectorEnv | None:
            if unseen is None:
                return None
            env = validation.env_for(unseen, device, api=api, **opponent, **form)
            return until_the_end.enter_context(contextlib.closing(env))

        validating, in_play = env_of_unseen(), until_the_end.enter_context(contextlib.ExitStack())
        # A run that is repeated stops and resumes wherever the original did.
        for until, stored in [*planned.stops, (math.inf, planned.settings)]:
            in_play.close()
            settings = dataclasses.replace(stored, device=device, api=api)
            planned = dataclasses.replace(planned, settings=settings)
            trainees = make_trainees(planned, in_play)
            in_play.enter_context(
                threads_for(settings.envs * settings.horizon // settings.minibatches)
            )
            outputs, progress = Outputs(planned, trainees), resume(trainees, planned)
            began = learn(trainees, progress, settings, outputs, until, validating)
            planned = dataclasses.replace(planned, checkpoints=outputs.checkpoints(progress))
        if ranks.rank():
            return {}

        env = validating or trainees[0].env
        result: dict[str, Any] = {"out": settings.out, "logdir": settings.logdir}
        result |= {"device": env.device_name, "ranks": ranks.count(), "held_out": bool(unseen)}
        result |= {"steps": progress.steps, "seconds": progress.seconds}
        result["startup_seconds"] = began - started
        result["steps_per_second"] = progress.steps / (progress.seconds or 1)
        result |= outputs.description(progress)
        if settings.self_play:
            result["rival"], rival = planned.outs[1], trainees[1].policy()
            env = env_of_unseen(**{rival.side: rival}) or env
            env.set_opponent(rival)
        seed = validation.SEED if unseen else (result["seed"] + validation.SEED) % 2**64
        return result | report.compared(env, trainees[0].policy(), seed)


def main(arguments: Sequence[str] | None = None, started: float | None = None) -> dict[str, Any]:
    """Trains a policy as `python -m netsiege.train` does.

    Args:
        arguments: The command's arguments, such as `["--seconds", "10"]`. By default they are
            those of this process.
        started: The `time.perf_counter()` from which start-up is counted. By default it is now.

    Returns:
        What `--json` prints. Under torchrun, every rank but the first gets an empty dictionary.

    Raises:
        ValueError: An option or a file is wrong, or the run would replace a trained agent.
        MemoryError: So many environments do not fit.
    """
    started, typed = started or time.perf_counter(), command_line.parse(arguments)
    with ranks.joined(typed.settings.get("device", Settings.device)) as device:
        runs = [result := train(typed, device, started)]
        for number in range(1, typed.settings.get("seeds", 1)):
            later = ranks.from_first(functools.partial(seeds.later_run, typed, result, number))
            runs.append(train(later, device, time.perf_counter()))
    if result and "seeds" in typed.settings:
        keys = "blue_win_rate", "mean_return"
        over_seeds = {key: seeds.summary([run[key] for run in runs]) for key in keys}
        result = result | {"runs": runs, "over_seeds": over_seeds}
    if result:
        report.show(result, "json" in typed.settings)
    return result


def command() -> int:
    """Runs `main`, and turns its errors into the messages and statuses of the `netsiege` command."""
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda text, *_: report.say(f"warning: {text}")  # type: ignore[assignment]
            main(started=STARTED)
    except (ValueError, OSError, netsiege.DeviceError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1 if isinstance(error, netsiege.DeviceError) else 2
    except (MemoryError, RuntimeError) as error:
        # When the host refuses memory, PyTorch raises a plain `RuntimeError`.
        is_pytorchs = isinstance(error, torch.OutOfMemoryError) or "CPUAllocator" in str(error)
        if not (is_pytorchs or isinstance(error, MemoryError)):
            raise
        cause = "the learner does not fit in memory" if is_pytorchs else error
        print(f"error: {cause}; lower --envs or --horizon, or raise --minibatches", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0
