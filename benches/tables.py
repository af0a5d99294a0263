"""Writes the manual's tables from what `measure.py`, `tasks.py` and `defenders.py` measured.

    python benches/tables.py

A page has each table between `<!-- table: NAME -->` and `<!-- end -->`.
"""

import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import task_tables

ROOT = Path(__file__).parents[1]
FIGURES = ROOT / "benches/h100.json"
PAGES = [
    ROOT / f"docs/{name}.md"
    for name in ("performance", "performance-training", "own-model", "own-rules", "tasks")
]
MARKED = re.compile(r"(<!-- table: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)

Cases = dict[str, Any]
#: The headings, and then each row.
Rows = Iterator[list[str]]

#: What each API drives NVIDIA's cards through, on Linux.
APIS = {"cuda": "CUDA", "wgpu": "Vulkan"}
LAYOUTS = {
    f"{nodes}-{layout}": f"{nodes:,} nodes, `{layout}`"
    for nodes in (1000, 9000)
    for layout in ("packed", "focus:32")
}
GAMES = {
    "plain": "nothing",
    "bits": "the `bits` layout",
    "focus": "`focus:32`",
    "focus-default": "`focus:32`, in the game mode `default`",
    "red": "red as an agent; both sides have `focus:16` and play random valid actions",
    "defenders": "8 defenders with zones and `focus:8`; a step is 8 decisions",
    "alarms": "both kinds of false alarm, at 0.001",
    "reward": "a reward of five terms",
    "varying": "four settings that vary",
    "target": "a specific target, isolation, and high-value nodes far from the entry",
    "worst": "the same with 16 decoys, all of red's attacks, and 16 new entry nodes every 50 steps",
    "hubs": "a Barabási-Albert graph, which has hubs",
    "plain-kernel": "the [plain kernel](kernel.md#other-gpus), which other makers' GPUs get",
}
SIZES = {
    "fused": "18 nodes, with 32 steps fused into one dispatch by `--rollout 32`",
    "pool": "a pool of 1,000 graphs of 1,000 nodes",
    "large": "100,000 nodes",
}
OWN_RULES = {
    "none": "no file of rules",
    "actions": "two new actions, a mask and `attack_chance`",
    "each-step": "the same, with a timer in `each_step` and a term of the reward",
    "no-rest": "the same, but `each_step` also ages every node, so that none is at rest",
    "two-cores": "`each-step` at 1,000 nodes on two CPU cores",
    "two-cores-no-rest": "`no-rest` in the same way",
    "first-step": "from saving the file of `each-step` to the end of its first step, on the GPU",
    "first-step-cpu": "the same on the CPU",
}
LEARNERS = {
    "torch": "PyTorch, with `copy=False`",
    "torch-focus": "the same, with `focus:32`",
    "torch-copied": "PyTorch",
    "jax": 'JAX, with `output="jax"`',
    "numpy": "NumPy, with `copy=False`",
    "numpy-bits": "the same, with `bits`",
    "numpy-focus": "the same, with `focus:32`",
    "served-torch": "PyTorch, from `netsiege serve`, with `copy=False`",
    "served-numpy": "NumPy, from `netsiege serve`, with `copy=False`",
}
LOOPS = {
    "eager": "PyTorch, one call after another",
    "graph": "PyTorch, in a CUDA graph",
    "scan": "`netsiege.jax`, in `jit` and `scan`",
}
TRAINING = {
    "default": "`default`, 9,000 nodes",
    "large": "9,000 nodes",
    "small": "18 nodes",
    "acuto": "Acuto's 18 nodes, `--rules yt1`",
}


def rounded(number: float) -> str:
    """To three significant digits."""
    return f"{float(f'{number:.3g}'):,.0f}" if abs(number) >= 99.95 else f"{number:#.3g}"


def speed(figures: dict[str, Any]) -> str:
    rate = figures["steps_per_second"]
    return f"{rounded(rate / 1e6)} M" if rate >= 1e6 else f"{rounded(rate / 1e3)} k"


def ratio(ours: dict[str, Any], theirs: dict[str, Any]) -> float:
    return ours["steps_per_second"] / theirs["steps_per_second"]


def section(cases: Cases, name: str) -> Cases:
    return {key.split("/")[1]: each for key, each in cases.items() if key.startswith(f"{name}/")}


def measured(cases: Cases, name: str, meanings: dict[str, str]) -> list[tuple[str, str, Any]]:
    """The name, the meaning and the figures of each of a section's cases that has figures."""
    found = section(cases, name)
    return [(case, meaning, found[case]) for case, meaning in meanings.items() if case in found]


def race(cases: Cases) -> Rows:
    yield ["Nodes", "API", "Batch", "`yt-default`", "JAX", "Ratio", "Steps an episode", "`default`"]
    for nodes, each in section(cases, "race").items():
        ours, jax = each["yt-default"], each["jax"]
        lengths = " and ".join(rounded(side["steps_per_episode"]) for side in (ours, jax))
        speeds = [speed(ours), speed(jax), f"{ratio(ours, jax):.1f}"]
        start = [f"{int(nodes):,}", APIS[each["api"]], f"{ours['envs']:,}"]
        yield [*start, *speeds, lengths, speed(each["default"])]


def tasks(cases: Cases) -> Rows:
    yield ["Task", "API", "Batch", "`valid`", "`contain`"]
    for name, each in section(cases, "tasks").items():
        if name != "jax":
            speeds = (speed(each[key]) for key in ("valid", "contain"))
            yield [f"`{name.split(':')[0]}`", APIS[each["api"]], f"{each['envs']:,}", *speeds]


def jax_outbreak(cases: Cases) -> Rows:
    yield ["Engine", "Batch", "`valid`", "Against JAX"]
    found = section(cases, "tasks")
    if jax := found.get("jax"):
        yield ["JAX", f"{jax['envs']:,}", speed(jax), "1.0"]
        ours = (each for name, each in found.items() if name.startswith("outbreak-9k"))
        best = max(ours, key=lambda each: each["valid"]["steps_per_second"])
        times = f"{ratio(best['valid'], jax):.1f}"
        yield ["netsiege", f"{best['envs']:,}", speed(best["valid"]), times]


def twin(cases: Cases) -> Rows:
    yield ["Nodes", "Batch", "Speed"]
    for nodes in "1000", "9000":
        each = cases[f"twin/{nodes}"]
        yield [f"{int(nodes):,}", f"{each['envs']:,}", speed(each)]


def on_both_apis(name: str, heading: str, meanings: dict[str, str]) -> Callable[[Cases], Rows]:
    def rows(cases: Cases) -> Rows:
        yield ["Case", heading, "Batch", *APIS.values(), "CUDA against Vulkan"]
        for case, meaning, each in measured(cases, name, meanings):
            cuda, vulkan = each if each["api"] == "cuda" else None, each.get("wgpu", each)
            share = f"{ratio(cuda, vulkan):.0%}" if cuda else "-"
            speeds = speed(cuda) if cuda else "-", speed(vulkan), share
            yield [f"`{case}`", meaning, f"{each['envs']:,}", *speeds]

    return rows


def speeds(name: str, heading: str, meanings: dict[str, str]) -> Callable[[Cases], Rows]:
    def rows(cases: Cases) -> Rows:
        yield ["Case", heading, "API", "Batch", "Speed"]
        for case, meaning, each in measured(cases, name, meanings):
            yield [f"`{case}`", meaning, APIS[each["api"]], f"{each['envs']:,}", speed(each)]

    return rows


def recording(cases: Cases) -> Rows:
    yield ["`--keep`", "API", "Batch", "Speed", "Bytes a step"]
    for keep, each in section(cases, "recording").items():
        start = [f"`{keep}`", APIS[each["api"]], f"{each['envs']:,}"]
        yield [*start, speed(each), rounded(each["bytes_per_step"])]


def start(cases: Cases) -> Rows:
    yield ["Game", "API", "The first time", "Later"]
    for name, each in section(cases, "start").items():
        times = f"{each['first_seconds']:.1f} s", f"{each['later_seconds']:.2f} s"
        yield [f"`{name}`", APIS[each["api"]], *times]


def training(cases: Cases) -> Rows:
    def score(result: dict[str, Any]) -> str:
        mean = f"{result['mean_return']:,.1f} ± {result['return_interval']:.1f}"
        return f"{mean}, {result['blue_win_rate']:.0%}"

    built_ins = "idle", "clean", "contain"
    headings = ["Case", "Game", "Start-up", "Training", "Speed", "Trained"]
    yield headings + [f"`{name}`" for name in built_ins]
    for name, game, each in measured(cases, "training", TRAINING):
        times = [f"{each[key]:.0f} s" for key in ("startup_seconds", "seconds")]
        scores = [score(each), *(score(each["built_ins"][name]) for name in built_ins)]
        yield [f"`{name}`", game, *times, speed(each), *scores]


def jax_training(cases: Cases) -> Rows:
    yield ["JAX's speed", "Its time to compile", "`small` against it"]
    if (ours := cases.get("training/small")) and (jax := cases.get("training/jax")):
        yield [speed(jax), f"{jax['compiling']:.0f} s", f"{ratio(ours, jax):.1f} times"]


def assess_times(cases: Cases) -> Rows:
    yield ["Case", "Where", "Nodes", "Candidates", "Changes", "Episodes played", "Time"]
    places = {"large": "the GPU", "two-cores": "two CPU cores"}
    for name, place, each in measured(cases, "assess", places):
        place += f", through {APIS[each['api']]}" if each["api"] else ""
        counts = each["nodes"], each["candidates"], len(each["plan"]), each["episodes_played"]
        yield [f"`{name}`", place, *(f"{count:,}" for count in counts), f"{each['seconds']:.0f} s"]


def assess_plans(cases: Cases) -> Rows:
    yield ["Case", "Nodes", "Episodes", "Risk", "After the plan", "After the best rule", "Lead"]
    for name, each in section(cases, "assess").items():
        if "seconds" not in each:
            counts = [f"{each[key]:,}" for key in ("nodes", "episodes")]
            *risks, rule = (f"{each[key]:.2%}" for key in ("risk", "planned_risk", "rule_risk"))
            lead = f"{100 * each['lead']:.3f} ± {100 * each['lead_interval']:.3f}"
            yield [f"`{name}`", *counts, *risks, f"{rule}, by {each['rule']}", lead]


POLICIES = {"small": "18 nodes, `focus:8`", "large": "9,000 nodes, `focus:16`"}


def own_rules(cases: Cases) -> Rows:
    yield ["Case", "What is measured", "Figure", "Beside"]
    plain, on_cpu = cases.get("own/none"), cases.get("own/two-cores")
    for name, meaning, each in measured(cases, "own", OWN_RULES):
        if "seconds" in each:
            yield [f"`{name}`", meaning, f"{rounded(each['seconds'])} s", ""]
        elif name.startswith("two-cores") and on_cpu:
            beside = f"{rounded(ratio(each, on_cpu['jax']))} times the JAX baseline on those cores"
            yield [f"`{name}`", meaning, f"{speed(each)} steps/s", beside]
        elif plain:
            beside = "" if each is plain else f"{ratio(each, plain):.0%} of `none`"
            yield [f"`{name}`", meaning, f"{speed(each)} steps/s", beside]


TABLES = {
    each.__name__: each
    for each in (
        race,
        tasks,
        jax_outbreak,
        twin,
        recording,
        start,
        training,
        assess_times,
        assess_plans,
    )
} | {
    **task_tables.TABLES,
    "apis": on_both_apis("apis", "Game", LAYOUTS),
    "games": on_both_apis("games", "What differs", GAMES),
    "sizes": on_both_apis("games", "Network", SIZES),
    "loops": speeds("loops", "Loop", LOOPS),
    "learners": speeds("learners", "Path", LEARNERS),
    "own_rules": own_rules,
    "jax_training": jax_training,
    "policies": speeds("policies", "Game", POLICIES),
}


def markdown(name: str, results: dict[str, Any]) -> str:
    if name == "machine":
        about = results["machine"]
        return (
            f"Measured with netsiege {about['netsiege']} on one {about['adapter']}, with "
            f"{about['cores']} CPU cores.\n"
        )
    cases = {case: each for case, each in results["cases"].items() if "error" not in each}
    headings, *rows = (f"| {' | '.join(cells)} |\n" for cells in TABLES[name](cases))
    if not rows:
        return "These figures have not been measured for this version.\n"
    return "".join([headings, "|---" * (headings.count(" | ") + 1) + "|\n", *rows])


def filled(page: str, results: dict[str, Any]) -> str:
    return MARKED.sub(lambda mark: f"{mark[1]}\n{markdown(mark[2], results)}\n{mark[3]}", page)


def write_pages() -> None:
    for page in PAGES:
        text = filled(page.read_text(encoding="utf-8"), json.loads(FIGURES.read_text()))
        page.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    write_pages()
