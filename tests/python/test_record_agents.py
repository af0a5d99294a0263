"""Recordings and replays of games with a red that is an agent, several defenders or shaped rules."""

import json
import shutil

import numpy as np
import pytest
from common import BUSY, SAMPLES, SET_BUSY, assert_same, red_policy

import netsiege

pytestmark = pytest.mark.filterwarnings("ignore:.*redraws its marked")
ALARMS = {"blue.false_alarm.seen": 0.05, "blue.false_alarm.attacked": 0.05}
SKILL = "red.agent_attack.skill.value"
STEPS = 16


def last_allowed(observation, info):
    mask = info["action_mask"]
    return mask.shape[-1] - 1 - mask[..., ::-1].argmax(-1)


#: The policy, and the keywords of `make_vec`.
GAMES = {
    "sine-wave": ("clean", {"red": "sine-wave", "observation": "bits:seen,isolated,entry"}),
    "defenders": ("valid", {"defenders": 3, "red": "valid", "observation": "focus:3"}),
    "shared": ("clean:0.5", {"defenders": 2, "zones": "shared", "overrides": BUSY | ALARMS}),
    "several actions": ("valid", {"config": {"actions_per_step": 3}, "observation": "focus:3"}),
    "as red": ("valid", {"side": "red", "blue": "guard", "defenders": 2, "red_view": "network"}),
    "red against dcbo": (last_allowed, {"side": "red", "blue": "dcbo", "observation": "focus:2"}),
    "against a function": ("clean", {"red": last_allowed, "observation": "nodes"}),
    "red against a function": (last_allowed, {"side": "red", "blue": last_allowed}),
    "shaped": (
        "isolate",
        {
            "reward": {"compromised": -0.3, "scan": 0.1},
            "overrides": BUSY | {SKILL: "0.2..0.9", "game_rules.max_steps": [5, 7, 9]},
        },
    ),
}


def made(make=netsiege.make_vec, network="default", **options):
    usual = {"overrides": BUSY, "device": "cpu", "seed": 3, "action_masks": True}
    return make(network, num_envs=3, autoreset_mode="same_step", **usual | options)


def frames(page):
    text = page.read_text()
    return json.JSONDecoder().raw_decode(text, text.index('"frames":') + len('"frames":'))[0]


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}


def assert_is_the_game_of(env, data, policy):
    """Steps `env` under the policy, and compares all that it shows with the dataset."""
    observation, info = env.reset(seed=3)
    stored = (data[name] for name in ("observations", "action_mask", "actions", "rewards"))
    for step in zip(*stored, strict=True):
        actions = policy(observation, info) if callable(policy) else env.policy_actions(policy)
        before = observation, info["action_mask"], actions
        observation, reward, *_, info = env.step(actions)
        assert_same(step, (*before, reward))


def assert_is_kept_and_shown(env, policy, folder, cli):
    data = netsiege.record(env, policy, folder / "all", steps=STEPS, state=True)
    lean = netsiege.record(env, policy, folder / "lean", steps=STEPS, state=True, keep="actions")
    assert_same(list(lean.shards()), list(data.shards()))
    returns = [episode["rewards"].sum() for episode in lean.episodes()]
    assert returns == pytest.approx(data.to_pandas()["return"].tolist()) != []
    live = netsiege.view(env, policy, folder / "live.html", index=2, episode=0)
    cli("view", folder / "lean", "--env 2 --out", folder / "stored.html")
    assert frames(folder / "stored.html") == frames(live)
    whole = contents(folder / "lean")
    (folder / "lean/episodes.csv").unlink()
    cli("record --resume --device cpu --out", folder / "lean")
    assert contents(folder / "lean") == whole
    return data


@pytest.mark.parametrize("name", GAMES)
def test_a_recording_is_the_game_that_was_played(name, cli, tmp_path):
    policy, options = GAMES[name]
    data = assert_is_kept_and_shown(made(**options), policy, tmp_path, cli)
    assert_is_the_game_of(made(**options), data, policy)
    sign = -1 if options.get("side") == "red" else 1
    blues = [frame["reward"] for frame in frames(tmp_path / "live.html")[1:]]
    assert blues == pytest.approx(sign * data["rewards"][: len(blues), 2])
    assert ("state_alarm" in next(data.shards())) == (name == "shared")
    assert ("state_defender" in next(data.shards())) == (name in ("defenders", "as red"))
    if name == "shaped":
        assert len(np.unique(data[f"state_settings.{SKILL}"])) > 3


def test_both_sides_are_recorded(cli, tmp_path):
    env = made(netsiege.make_multi, red="agent", defenders=2, red_observation="focus:4")
    data = assert_is_kept_and_shown(env, {"blue": "clean", "red": "valid"}, tmp_path, cli)
    page = (tmp_path / "live.html").read_text()
    assert "Blue (clean) against red (valid)" in page and '"defenders":2,' in page
    observation, _ = env.reset(seed=3)
    names = ("observations", "red.observations", "actions", "red.actions", "rewards")
    for blue, red, blues, reds, rewards in zip(*(data[name] for name in names), strict=True):
        assert_same(observation, {"blue": blue, "red": red[:, None]})
        observation, paid, *_ = env.step({"blue": blues, "red": reds})
        assert_same(paid["blue"][:, 0], rewards)
    with pytest.raises(ValueError, match="both sides"):
        data.to_minari("our/both-v0")


def test_a_policy_file_as_red_is_kept_with_the_recording(cli, tmp_path, device):
    file = red_policy(tmp_path / "red.safetensors")
    options = ["--envs 3 --seed 3 --steps", STEPS, SET_BUSY, "--defenders 2 --red", file]
    cli("record --keep actions --device", device, *options, "--out", tmp_path / "data")
    assert "input" in cli("view --red", file, "--out", file, status=2)
    file.unlink()
    data = netsiege.Dataset(tmp_path / "data", device="cpu")
    assert len(data["observations"]) == STEPS
    assert len(np.unique(data["red.actions"])) > 2
    whole = contents(tmp_path / "data")
    (tmp_path / "data/shard-000000.safetensors").unlink()
    cli("record --resume --device", device, "--out", tmp_path / "data")
    assert contents(tmp_path / "data") == whole


def test_policy_files_are_recorded_as_red_and_as_every_defender(cli, tmp_path):
    red, blue = red_policy(tmp_path / "red.safetensors", {}), SAMPLES / "policy-1.safetensors"
    short = {"game_rules.max_steps": 12}
    games = {
        "red": (red, {"side": "red", "blue": blue, "observation": "focus:4"}),
        "blue": (blue, {"red": red, "observation": netsiege.Policy.load(blue).observation}),
    }
    for name, (policy, options) in games.items():
        env = made(defenders=2, overrides=short, **options)
        data = assert_is_kept_and_shown(env, policy, tmp_path / name, cli)
        assert_is_the_game_of(env, data, policy)


def test_graph_weights_are_recorded(tmp_path):
    env = made(network="gnp:nodes=8..12,count=3", pool="redraw")
    env.set_graph_weights([0, 0, 1])
    assert (
        netsiege.record(env, "clean", tmp_path, steps=STEPS, keep="actions")["graph"] == 2
    ).all()


def test_dcbo_is_played_again_with_its_timers(cli, tmp_path):
    for keep in ("all", "actions"):
        options = "--game-mode dcbo --policy dcbo --red valid --envs 3 --steps 20 --state --keep"
        cli("record --device cpu", options, keep, "--out", tmp_path / keep)
    data, lean = (netsiege.Dataset(tmp_path / keep, device="cpu") for keep in ("all", "actions"))
    assert_same(list(lean.shards()), list(data.shards()))
    assert (np.diff(data["state_isolated"].astype(int), axis=0) < 0).any()
    assert cli("view", tmp_path / "actions", "--out", tmp_path / "page.html")["steps"] > 5


def test_defenders_actions_are_renumbered_for_another_layout(tmp_path):
    options = {"defenders": 3, "red": "valid"}
    netsiege.record(made(observation="focus:3", **options), "clean", tmp_path, steps=STEPS)
    data = netsiege.Dataset(tmp_path, observation="nodes", device="cpu")
    # Red numbers its actions as it did, so it plays the same game in any layout of blue's.
    env = made(
        netsiege.make_multi,
        observation="nodes",
        red_observation="focus:3",
        **options | {"red": "agent"},
    )
    observation, _ = env.reset(seed=3)
    for seen, blue, red in zip(
        data["observations"], data["actions"], data["red.actions"], strict=True
    ):
        assert_same(observation["blue"], seen)
        observation, *_ = env.step({"blue": blue, "red": red})


def test_several_actions_a_step_are_renumbered_for_another_layout(tmp_path):
    options = {"config": {"actions_per_step": 3}}
    netsiege.record(made(observation="focus:3", **options), "clean", tmp_path, steps=STEPS)
    data = netsiege.Dataset(tmp_path, observation="nodes", device="cpu")
    env = made(observation="nodes", **options)
    observation, _ = env.reset(seed=3)
    for seen, actions in zip(data["observations"], data["actions"], strict=True):
        assert_same(observation, seen)
        observation, *_ = env.step(actions)
    page = netsiege.view(env, "clean", tmp_path / "page.html")
    assert "Blue (clean)" in page.read_text() and '"actions_per_step":3,' in page.read_text()


def test_red_is_read_in_any_layout_but_to_or_from_focus(tmp_path):
    netsiege.record(made(side="red", observation="packed"), "valid", tmp_path, steps=STEPS)
    nodes = netsiege.Dataset(tmp_path, observation="nodes", device="cpu")
    assert_is_the_game_of(made(side="red", observation="nodes"), nodes, "valid")
    with pytest.raises(ValueError, match="red's focus list shows no node numbers"):
        netsiege.Dataset(tmp_path, observation="focus:4", device="cpu")["observations"]


def test_resuming_refuses_other_players(cli, tmp_path):
    begun = "--red valid --red-view network --defenders 2 --zones own --reward lost=-1,scan=0.25"
    record = ["record --envs 2 --steps 3 --keep actions --policy valid --out", tmp_path / "data"]
    cli(*record, begun, "--device cpu")
    cli(*record, begun.replace("lost=-1,scan=0.25", "scan=.25,lost=-1"), "--resume --device cpu")
    others = "--red=random --red-view=foothold --defenders=3 --zones=shared --reward=lost=-1"
    for other in others.split():
        refusal = cli(*record, other, "--resume", status=2)
        assert f"another value of {other.split('=')[0]};" in refusal


def test_the_sample_with_several_agents_is_played_again(cli, tmp_path):
    sample = SAMPLES / "dataset-2/agents"
    data = netsiege.Dataset(sample, device="cpu")
    assert data["observations"].shape[:3] == data["actions"].shape == (20, 2, 2)
    shutil.copytree(sample, tmp_path / "copy", ignore=shutil.ignore_patterns("shard-*"))
    cli("record --resume --device cpu --out", tmp_path / "copy")
    assert contents(tmp_path / "copy") == contents(sample)


@pytest.mark.parametrize("recorded", ["packed", "ranked:20"])
@pytest.mark.parametrize("players", [{}, {"actions_per_step": 3}, {"defenders": 2}])
def test_read_as_ranked_blue_remembers_what_it_would_have(recorded, players, tmp_path):
    def record(layout, policy):
        overrides = {"game_rules.max_steps": 12, "blue.false_alarm.seen": 0.05}
        game = {"network": "ring:nodes=20", "overrides": overrides, "seed": 1} | players
        env = netsiege.make_vec(**game, num_envs=4, observation=layout, device="cpu")
        return netsiege.record(env, policy, tmp_path / layout.replace(":", ""), steps=30)

    shown = record("ranked:3", "clean")
    actions = iter(netsiege.Dataset(shown.path, observation=recorded, device="cpu")["actions"])
    other = record(recorded, lambda observation, info: next(actions))
    read = netsiege.Dataset(other.path, observation="ranked:3", device="cpu")
    assert_same(list(read.shards()), list(shown.shards()))
