"""Every option of the trainer that is not the game's, each with its default and its meaning."""

import argparse
import dataclasses
import math
from collections.abc import Callable
from typing import Any


def _within(kind: type, least: float, most: float = math.inf) -> Callable[[str], Any]:
    def number(text: str) -> Any:
        value = float(text)
        if not (least <= value <= most and math.isfinite(value) and kind(value) == value):
            whole, end = "whole " * (kind is int), f" to {most:,}" * (most < math.inf)
            raise argparse.ArgumentTypeError(f"expected a {whole}number from {least}{end}")
        return kind(value)

    return number


def _widths(text: str) -> tuple[int, ...]:
    return tuple(_within(int, 1, 16384)(width) for width in text.split(",") if width.strip())


def _architecture(text: str) -> str:
    if text not in ("mlp", "nodes"):
        raise argparse.ArgumentTypeError("expected mlp or nodes")
    return text


def _switch(text: str) -> bool:
    return text == "True"


_COUNT, _SHARE, _AMOUNT = _within(int, 1), _within(float, 0, 1), _within(float, 0)


def _local(default: Any, parse: Callable[[str], Any], meaning: str) -> Any:
    """An option that says where a run happens, and not what it learns."""
    return dataclasses.field(default=default, metadata={"parse": parse, "meaning": meaning})


def _stored(default: Any, parse: Callable[[str], Any], meaning: str) -> Any:
    """An option that policy files and checkpoints keep."""
    metadata = {"parse": parse, "meaning": meaning, "is_stored": True}
    return dataclasses.field(default=default, metadata=metadata)


def as_text(value: Any) -> str:
    """A value as it would be typed."""
    return ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)


@dataclasses.dataclass(frozen=True)
class Settings:
    """A field is the option of the same name. `plan.py` fills in the defaults that are 0 or empty."""

    out: str = _local("", str, "the policy file to write [default: SIDE.safetensors]")
    resume: bool = _local(False, _switch, "go on from the checkpoint beside --out, or start one")
    overwrite: bool = _local(False, _switch, "replace the agent that is at --out")
    checkpoint_every: float = _local(5.0, _AMOUNT, "seconds between checkpoints")
    logdir: str = _local(
        "", str, "the folder for TensorBoard's curves [default: a new one in runs/]"
    )
    seeds: int = _local(
        1, _within(int, 1, 1000), "train once for each of so many seeds, and sum them up"
    )
    json: bool = _local(False, _switch, "print one JSON object")
    device: str = _local("auto", str, "auto, gpu, cpu, cuda:N or an adapter's index")
    api: str = _local("auto", str, "cuda, wgpu, or auto for CUDA where it can be used")
    # It is not stored, so that no file can make the trainer run code.
    model: str = _local("", str, "FILE.py:CLASS, a torch.nn.Module of your own to train")

    seconds: float | None = _stored(
        None, _AMOUNT, "train this long, from the first step [default: 60]"
    )
    steps: int | None = _stored(
        None, _COUNT, "train for so many steps, over all environments and ranks"
    )
    envs: int = _stored(
        0,
        _COUNT,
        "environments for each rank [default: 256, or with CUDA 8192]",
    )
    self_play: bool = _stored(
        False,
        _switch,
        "train both sides, each against the other's past selves [default: in a duel]",
    )
    architecture: str = _stored(
        "mlp", _architecture, "mlp, or nodes to share weights between nodes"
    )
    hidden: tuple[int, ...] = _stored((64, 64), _widths, "the widths of the hidden layers")
    width: int = _stored(
        32, _within(int, 8, 16384), "under nodes, the numbers in a node's code: a multiple of 8"
    )
    imitate: float = _stored(0.0, _SHARE, "the share of the run in which blue first copies contain")
    softness: float = _stored(
        1.0, _within(float, 0.001, 1000), "divides the copy's logits, so that it explores more"
    )
    node_bonus: float = _stored(
        0.0, _AMOUNT, "a red that learns also earns this for each node, until blue cleans it"
    )
    horizon: int = _stored(32, _within(int, 1, 4096), "the steps of a rollout, between two updates")
    epochs: int = _stored(1, _within(int, 1, 4096), "how often an update goes through its rollout")
    minibatches: int = _stored(8, _COUNT, "the parts that it cuts the rollout into")
    learning_rate: float = _stored(3e-3, _SHARE, "Adam's rate at the start; it falls to 0")
    entropy: float = _stored(0.03, _AMOUNT, "the bonus for varied actions; it falls to 0")
    gamma: float = _stored(0.98, _SHARE, "the worth of a reward that comes one step later")
    gae: float = _stored(0.9, _SHARE, "how far advantages trust rewards over values")
    value_weight: float = _stored(1.0, _AMOUNT, "the weight of the values' error in the loss")
    clip: float = _stored(0.2, _SHARE, "how far an update may move an action's chance")
    temperature: float = _stored(
        1.0, _within(float, 0.001, 1000), "divides the saved policy's logits; low is nearly greedy"
    )

    def stored(self) -> dict[str, Any]:
        """The settings that decide what a run learns, as JSON holds them."""
        kept = {name: getattr(self, name) for name in _STORED}
        return kept | {"hidden": list(self.hidden)}

    def share_done(self, steps: int, seconds: float) -> float:
        """How much of the run is over. It ends at whichever of its limits comes first."""
        limits = [(steps, self.steps), (seconds, self.seconds)]
        return max(
            so_far / limit if limit else 1.0 for so_far, limit in limits if limit is not None
        )


#: Other defaults, for a task or any long `ranked` list. Such games need many small updates.
FOR_LONG_LISTS = {"architecture": "nodes", "minibatches": 16, "entropy": 0.01, "gamma": 0.99}
#: A task pays only for a win, and a new red wins no game to learn from.
FOR_REDS_IN_TASKS = {"node_bonus": 0.01}
#: Blue's in a task. What an action changes pays off late, and seldom shows in the next view. So values
#: misjudge it, and advantages must come almost wholly from how the games really end.
FOR_TASKS = {
    "imitate": 0.08,
    "softness": 4.0,
    "horizon": 256,
    "minibatches": 64,
    "learning_rate": 6e-4,
    "entropy": 0.008,
    "gamma": 1.0,
    "gae": 0.995,
    "value_weight": 0.2,
    "temperature": 0.02,
}
#: On 100 nodes, one action weighs more, so there is room to explore and to learn quickly.
_ON_FEW_NODES = {
    "horizon": 64,
    "minibatches": 32,
    "learning_rate": 2e-3,
    "entropy": 0.02,
    "gamma": 0.998,
    "gae": 0.97,
}
#: Against an intruder, a policy that explores much learns to scan too seldom.
_AGAINST_AN_INTRUDER = {
    "softness": 2.0,
    "horizon": 128,
    "entropy": 0.0015,
    "gamma": 0.998,
    "gae": 0.98,
}
#: With CUDA, where a task's validation networks favour other settings.
FOR_ONE_TASK = {
    "outbreak-100-v1": _ON_FEW_NODES,
    "duel-100-v1": _ON_FEW_NODES,
    "intrusion-1k-v1": _AGAINST_AN_INTRUDER,
}
#: A CPU has time for little more than the copy, which its small batches would soon spoil.
FOR_TASKS_ON_A_CPU = {
    "imitate": 0.5,
    "softness": 1.0,
    "horizon": 128,
    "learning_rate": 3e-4,
    "gamma": 0.998,
    "gae": 0.98,
}
#: Under `--model` in a task. Such a network plays fewer steps, and is saved as it plays, so it explores little.
FOR_MODELS = FOR_TASKS_ON_A_CPU | {
    "softness": 0.5,
    "horizon": 64,
    "minibatches": 32,
    "entropy": 0.001,
    "temperature": 1.0,
}

_STORED = {
    field.name: field for field in dataclasses.fields(Settings) if "is_stored" in field.metadata
}


def read_stored(stored: Any, source: Any) -> dict[str, Any]:
    """The settings in a file, checked as if they were typed."""
    if not isinstance(stored, dict):
        raise ValueError(f"{source}: its trainer's settings are not a dictionary")
    settings = {}
    for name, value in stored.items():
        if name not in _STORED:
            raise ValueError(f"{source}: this netsiege lacks its setting {name!r}; upgrade it")
        try:
            if value is not None:
                settings[name] = _STORED[name].metadata["parse"](as_text(value))
        except (ValueError, argparse.ArgumentTypeError) as error:
            raise ValueError(f"{source}: its setting {name} is {value!r}: {error}") from None
    return settings
