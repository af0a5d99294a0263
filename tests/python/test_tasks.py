"""The tasks never change, and are sound.

`benches/tasks.py` measures that in full. The checksums tie its figures to today's games and to
today's `contain`, and its own code plays a few episodes here.
"""

import copy
import json
import sys

import gymnasium
import pytest
from common import ROOT
from training import in_an_empty_folder, with_a_short_comparison  # noqa: F401

import netsiege
from netsiege import train

sys.path.append(str(ROOT / "benches"))
import tasks as bench

PUBLISHED = json.loads(bench.task_tables.PUBLISHED.read_text())
#: The others differ from `outbreak-1k-v1` only in their numbers, and take long to generate.
SMALL = "outbreak-100-v1", "outbreak-1k-v1", "intrusion-1k-v1", "duel-100-v1"
pytestmark = pytest.mark.filterwarnings("ignore:in this game mode")


@pytest.mark.parametrize("task", netsiege.tasks())
def test_a_task_has_its_checksums(task):
    """A released task needs a new name to change. If `contain` changes, run benches/tasks.py."""
    assert bench.checksums(task) == PUBLISHED[task]["checksums"]


def test_the_published_figures_are_whole_and_sound(cli):
    for task in cli("tasks")["tasks"]:
        found = PUBLISHED[task["name"]]
        assert not list(bench.faults(found))
        assert bench.task_tables.tricks_of(found).keys() == bench.task_tables.TRICKS.keys()
        assert {score["episodes"] for score in found["scores"].values()} == {task["episodes"]}
        assert task["baselines"] == {name: it["win_rate"] for name, it in found["scores"].items()}


@pytest.mark.parametrize(
    ("path", "value", "fault"),
    [
        ("scores idle win_rate", 0.06, "idle wins 6"),
        ("scores contain win_rate", 0.66, "contain wins 66"),
        ("tricks entry", 0.11, "entry wins 11"),
        ("renumbering contain", -0.05, "moves contain"),
        ("rewards contain return", -9, "contain wins more than idle"),
        ("rewards idle lost_return", 0, "idle loses earlier than contain"),
    ],
)
def test_an_unsound_figure_is_found(path, value, fault):
    part = found = copy.deepcopy(PUBLISHED["outbreak-100-v1"])
    *groups, key = path.split()
    for group in groups:
        part = part[group]
    part[key] = value
    assert any(fault in each for each in bench.faults(found))


@pytest.mark.parametrize("task", SMALL)
def test_no_trick_wins_a_few_episodes_and_a_loss_never_pays(task):
    assert set(bench.tricks(task, 4, "cpu").values()) == {0}
    found = bench.rewards(task, 12, "cpu", "idle", "contain")
    assert found["idle"]["wins"] == 0 < found["contain"]["wins"] < 1
    assert found["idle"]["return"] < found["contain"]["return"]


def test_constant_actions_and_renumbering_are_measured():
    assert bench.best_constants("outbreak-100-v1", 1, "cpu")["constant"] == 0
    gains = bench.renumbering("outbreak-100-v1", 192, "cpu")
    assert gains["idle"] == gains["camp"] == 0 and abs(gains["contain"]) < 0.1


def test_the_trick_that_isolates_the_entry_nodes_does_so():
    game = {"task": "outbreak-1k-v1", "observation": "bits:entry", "device": "cpu"}
    env = netsiege.make_vec("ring:nodes=1000", num_envs=2, **game)
    act, (observation, info) = bench.isolating(0, env), env.reset(seed=0)
    for _ in range(2):
        observation, *_, info = env.step(act(observation, info))
    state = env.state()
    assert (state["isolated"] == state["entry"]).all() and state["entry"].sum() == 16


@pytest.mark.parametrize("task", netsiege.tasks())
def test_gymnasium_knows_each_task(task):
    game = {"network": "ring:nodes=12", "device": "cpu"}
    ours = netsiege.make_vec(task=task, num_envs=2, **game)
    assert gymnasium.make_vec(f"netsiege/{task}", num_envs=2, **game).config == ours.config
    assert gymnasium.make(f"netsiege/{task}", **game).reset(seed=0)[0].shape == (528,)


def test_a_duel_has_one_score_in_python_and_in_the_command(cli):
    (printed,) = cli("score --device cpu --task duel-100-v1 --episodes 6 --policy contain")[
        "policies"
    ]
    ours = netsiege.score("contain", "duel-100-v1", episodes=6, device="cpu", quiet=True)
    assert printed == {"policy": "contain"} | ours and ours["episodes"] == 6


def test_a_duel_trains_by_self_play_unless_an_opponent_is_named():
    def run(options):
        small = "--network ring:nodes=12 --device cpu --envs 2 --horizon 8 --steps 1 --json"
        return train.main(f"--task duel-100-v1 {small} {options}".split())

    assert [each["config"]["red"] for each in run("--seeds 2")["runs"]] == ["duel-100-v1-red-0"] * 2
    assert run("--resume --steps 64")["rival"] == "blue.red.safetensors"
    assert "rival" not in run("--red duel-100-v1-red-0 --overwrite")
    red = run("--blue blue.safetensors")["training"]
    assert (red["observation"], red["settings"]["architecture"]) == ("focus:32", "nodes")
    assert not red["settings"]["self_play"] and red["settings"]["node_bonus"] == 0.01


def test_only_a_red_that_learns_earns_the_bonus_for_nodes():
    configs = [{"task": "duel-100-v1", "network": "ring:nodes=12"}]
    settings = train.settings.Settings(envs=1, device="cpu", node_bonus=0.25)
    blue, red = train.game.games_for(configs, "blue", True, 1)
    rewards = [
        train.trainee.training_env(it, settings, None).config["reward"] for it in (blue, red)
    ]
    assert rewards[0] == {"won": 1, "lost": -1} == json.loads(red.config())["reward"]
    assert rewards[1] == rewards[0] | {"taken": -0.25, "cleaned": 0.25}
