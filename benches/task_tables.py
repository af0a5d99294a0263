"""The tables of `docs/tasks.md` and `docs/own-model.md`, from what `tasks.py` and `defenders.py` measured."""

import json
import statistics
from collections.abc import Iterator
from pathlib import Path
from typing import Any

TASKS = Path(__file__).parents[1] / "src/batch/spec/tasks"
PUBLISHED = TASKS / "published.json"
DEFENDERS = Path(__file__).with_name("defenders.json")

Figures = dict[str, Any]
Rows = Iterator[list[str]]

TRICKS = {
    "constant": "the best constant action, scanning included",
    "first_places": "a scan, then isolating or cleaning the list's first places",
    "camp": "`camp`, with an action for every node",
    "entry": "isolating the entry nodes, or hardening them in the intrusion",
    "high_value": "the same with the high-value nodes, where blue is shown any",
    "blind": "`contain`, shown no compromise and no attack",
}
DUELLISTS = {
    "contain": "`contain`",
    "sheltered": "trained against the script",
    "hardened": "trained by self-play",
}


def scores(_: Figures) -> Rows:
    def cell(score: dict[str, float] | None) -> str:
        whole = "{win_rate:.1%} ({win_rate_low:.1%} to {win_rate_high:.1%}) | {availability:.0%}"
        return whole.format(**score) if score else "- | -"

    headings = "`idle`", "`camp`", "`contain`", "Availability", "`pretrained`", "Availability"
    yield ["Task", "Episodes", *headings]
    for task, found in json.loads(PUBLISHED.read_text()).items():
        each = found["scores"]
        cheap = [f"{each[name]['win_rate']:.1%}" for name in ("idle", "camp")]
        best = [cell(each.get(name)) for name in ("contain", "pretrained")]
        yield [f"`{task}`", f"{each['idle']['episodes']:,}", *cheap, *best]


def tricks_of(found: Figures) -> dict[str, float]:
    return {**found["constants"], **found["places"], **found["tricks"]}


def soundness(_: Figures) -> Rows:
    published = json.loads(PUBLISHED.read_text())
    yield ["Trick", *(f"`{task}`" for task in published)]
    wins = [tricks_of(found) for found in published.values()]
    for trick, meaning in TRICKS.items():
        yield [meaning, *(f"{each[trick]:.1%}" for each in wins)]
    counts = (found["scores"]["idle"]["episodes"] * found["share"] for found in published.values())
    counts_of = [max(4, round(count)) for count in counts]
    yield ["episodes of each constant action", *(f"{max(1, count // 16)}" for count in counts_of)]
    yield ["episodes of each other trick", *(f"{count // 4}" for count in counts_of)]
    gains = (100 * found["renumbering"]["contain"] for found in published.values())
    yield [
        "`contain`'s gain in points, with the hubs numbered first",
        *map("{:+.1f}".format, gains),
    ]
    yield ["episodes in each order", *(f"{4 * count:,}" for count in counts_of)]


def defenders(_: Figures) -> Rows:
    yield ["Task", "Training", "Steps a second", "Each seed's wins", "`idle`", "`contain`", "Lead"]
    for case, run in json.loads(DEFENDERS.read_text()).items():
        if "wins" not in run:
            continue
        wins = run["wins"]
        device = "2 CPU cores" if case == "two-cores" else "an H100"
        yield [
            f"`{run['task']}`",
            f"{run['seconds']:.0f} s on {device}" + ", bold" * case.endswith("bold"),
            f"{run['steps_per_second'] / 1e6:.3g} M",
            ", ".join(map("{:.1%}".format, wins)),
            *(f"{run[name]:.1%}" for name in ("idle", "contain")),
            f"{100 * (statistics.mean(wins) - run['contain']):+.1f}",
        ]


def transfer(_: Figures) -> Rows:
    policies = {"idle": "`idle`", "contain": "`contain`", "small": "Plain", "shaped": "Shaped"}
    yield ["Networks", "Episodes", *policies.values()]
    for name, found in json.loads(DEFENDERS.read_text()).get("transfer", {}).items():
        yield [f"`{name}`", f"{found['episodes']:,}", *(f"{found[key]:.1%}" for key in policies)]


def models(_: Figures) -> Rows:
    yield ["Policy", "Steps of training", "Wins", "95% interval"]
    for name, each in json.loads(DEFENDERS.read_text())["models"].items():
        steps = f"{each['steps'] / 1e6:.2g} M" if "steps" in each else ""
        interval = "{win_rate_low:.1%} to {win_rate_high:.1%}".format(**each)
        yield [f"`{name}`", steps, f"{each['win_rate']:.1%}", interval]


def duel(_: Figures) -> Rows:
    yield ["Defender", "Its steps", "The script", *(f"Red {at}" for at in range(len(DUELLISTS)))]
    found = json.loads(DEFENDERS.read_text())["duel"]
    for name, meaning in DUELLISTS.items():
        own = found[name]
        wins = {red: f"{own[red]:.1%}" for red in ("script", *DUELLISTS)}
        wins[name] = f"**{wins[name]}**"
        yield [meaning, f"{own['steps'] / 1e6:.0f} M" if own["steps"] else "", *wins.values()]


TABLES = {each.__name__: each for each in (scores, soundness, defenders, transfer, models, duel)}
