"""The three examples of a user's own rules, each against a model in NumPy, and what follows from rules."""

import pathlib
import pickle
import shutil
from typing import ClassVar

import numpy as np
import pytest
from common import library
from training import trained, with_a_short_comparison  # noqa: F401

import netsiege

pytestmark = pytest.mark.filterwarnings("ignore:.*(YT expects|never runs|no loss)")
RULES = pathlib.Path(__file__).parents[2] / "examples" / "rules"
NODES, ENVS, PRIZE = 12, 24, 6
#: Nothing is left to chance: every attack would succeed, and blue sees none of them.
CERTAIN = {
    "red.agent_attack.always_succeeds": True,
    "red.natural_spreading.capable": False,
    "red.action_set.zero_day.use": False,
    "blue.intrusion_discovery_chance.immediate.standard_node": 0,
    "game_rules.blue_loss_condition.high_value_node_lost": False,
    "game_rules.max_steps": 1000,
}


class Ring:
    """One game on a ring, which red enters at node 0. An action is a method, which `may` guards."""

    fields = ()

    def __init__(self, vulnerability):
        self.compromised, self.seen, self.isolated = np.zeros((3, NODES), bool)
        self.vulnerability = vulnerability.copy()
        self.own = {name: np.zeros(NODES, int) for name in self.fields}

    def sources(self, node):
        near = [(node - 1) % NODES, (node + 1) % NODES] * (not self.isolated[node])
        return [other for other in near if self.compromised[other] and not self.isolated[other]]

    def may(self, action, node):
        reached = node == 0 or bool(self.sources(node))
        return action != "basic_attack" or (reached and not self.compromised[node])

    def basic_attack(self, node):
        self.compromised[node] = True

    def make_node_safe(self, node):
        self.compromised[node] = self.seen[node] = False

    def has_lost(self):
        return False

    def pass_time(self):
        pass

    def step(self, red, blue):
        """Returns the reward, and whether blue has lost."""
        if self.may(*red):
            getattr(self, red[0])(red[1])
        lost, price = self.has_lost(), 0
        if not lost:
            if self.may(*blue):
                getattr(self, blue[0])(blue[1])
                price = self.reward.get(blue[0], 0)
            self.pass_time()
        return price + self.term(), lost


class Privilege(Ring):
    fields, red, blue = ("root",), ("basic_attack", "escalate"), ("make_node_safe", "reimage")
    settings: ClassVar = {"own.escalation": 1_000_000, "own.user_strength": 0}
    reward: ClassVar = {"rooted": -1, "reimage": -3}

    def may(self, action, node):
        if action == "escalate":
            return self.compromised[node] and not self.own["root"][node]
        return super().may(action, node)

    def basic_attack(self, node):
        self.compromised[node] = node == 0 or self.own["root"][max(self.sources(node))]

    def escalate(self, node):
        self.own["root"][node] = 1

    def make_node_safe(self, node):
        self.compromised[node] = self.seen[node] = self.own["root"][node]

    def reimage(self, node):
        self.own["root"][node] = 0
        super().make_node_safe(node)

    def has_lost(self):
        return bool(self.own["root"][PRIZE])

    def term(self):
        return -self.own["root"].sum()

    def features(self):
        return [255 * self.own["root"] * self.seen]


class DeepScan(Ring):
    fields, red = ("wait", "checked"), ("basic_attack",)
    blue = ("make_node_safe", "deep_scan", "patch")
    settings: ClassVar = {"own.patch_steps": 4, "own.patched_vulnerability": 2500}
    reward: ClassVar = {"patching": -0.5, "deep_scan": -2}

    def may(self, action, node):
        if action in ("deep_scan", "patch"):
            return not self.own["wait"][node] and (action == "patch" or not self.seen[node])
        return super().may(action, node)

    def deep_scan(self, node):
        self.seen[node], self.own["checked"][node] = self.compromised[node], 10

    def patch(self, node):
        self.isolated[node], self.own["wait"][node] = True, 4

    def pass_time(self):
        lands = self.own["wait"] == 1
        self.compromised[lands] = self.seen[lands] = self.isolated[lands] = False
        self.vulnerability[lands] = 0.25
        self.own = {name: (steps - 1).clip(0) for name, steps in self.own.items()}

    def term(self):
        return -0.5 * np.count_nonzero(self.own["wait"])

    def features(self):
        return [255 * self.own["wait"] // 4, 25 * self.own["checked"]]


class Ransomware(Ring):
    fields, red = ("fuse", "encrypted", "backup"), ("basic_attack",)
    blue = ("make_node_safe", "back_up", "recover")
    settings: ClassVar = {"own.fuse_steps": 3, "own.backup_steps": 30}
    reward: ClassVar = {"encrypted": -1, "back_up": -0.25}

    def may(self, action, node):
        locked, saved = self.own["encrypted"][node] == 1, self.own["backup"][node] > 0
        own = {"back_up": not locked, "recover": locked and saved}
        return own.get(action, super().may(action, node))

    def basic_attack(self, node):
        self.compromised[node], self.own["fuse"][node] = True, 3

    def back_up(self, node):
        self.own["backup"][node] = 30

    def recover(self, node):
        self.own["encrypted"][node] = self.own["fuse"][node] = 0
        self.make_node_safe(node)

    def pass_time(self):
        own = self.own
        own["fuse"] = (own["fuse"] - 1).clip(0) * self.compromised
        own["backup"] = (own["backup"] - 1).clip(0)
        strikes = self.compromised & (own["fuse"] == 0)
        own["encrypted"][strikes], self.seen[strikes] = 1, True

    def has_lost(self):
        return bool(self.own["encrypted"][PRIZE] and not self.own["backup"][PRIZE])

    def term(self):
        return -self.own["encrypted"].sum()

    def features(self):
        return [255 * self.own["encrypted"], 255 * self.own["backup"] // 30]


def on_the_ring(name, settings, make=netsiege.make_multi, **options):
    return make(
        f"ring:nodes={NODES}",
        own_rules=RULES / f"{name}.wgsl",
        overrides=CERTAIN | settings,
        entry=[0],
        high_value=[PRIZE],
        **{"num_envs": ENVS, "device": "cpu", "seed": 1} | options,
    )


def numbers_of(env, side):
    """Each action's first number and its step, by the action's name."""
    own = env.games.sides[side]
    kinds = netsiege.RedActionKind if side == "red" else netsiege.ActionKind
    return {
        own.own_kinds.get(kind) or kinds(kind).name.lower(): at[:2]
        for kind, at in own.numbering.items()
    }


@pytest.mark.parametrize(
    ("name", "model"),
    [("privilege", Privilege), ("deep_scan", DeepScan), ("ransomware", Ransomware)],
)
def test_an_example_plays_as_its_model(name, model):
    env = on_the_ring(name, model.settings, red="agent", reward=model.reward, action_masks=True)
    _, info = env.reset()
    games = [model(row) for row in env.state()["vulnerability"]]
    numbers = {side: numbers_of(env, side) for side in ("red", "blue")}
    rng, played, running = np.random.default_rng(0), set(), set(range(ENVS))

    def choose(game, side):
        """Mostly an action that is allowed. Every action's mask is checked on the way."""
        every = [(action, node) for action in getattr(model, side) for node in range(NODES)]
        allowed = [each for each in every if games[game].may(*each)]
        if game in running:
            mask = info["action_mask"][side][game].ravel()
            assert allowed == [each for each in every if mask[number(side, *each)]]
        among = allowed if allowed and rng.random() < 0.9 else every
        choice = among[rng.integers(len(among))]
        played.update([choice[0]] * (game in running and choice in allowed))
        return choice

    def number(side, action, node):
        first, step = numbers[side][action]
        return first + step * node

    for _ in range(60):
        chosen = {side: [choose(game, side) for game in range(ENVS)] for side in numbers}
        actions = {side: np.array([[number(side, *it)] for it in chosen[side]]) for side in chosen}
        seen, rewards, lost, _, info = env.step(actions)
        state = env.state()
        for at in sorted(running):
            game = games[at]
            outcome = game.step(chosen["red"][at], chosen["blue"][at])
            assert (rewards["blue"][at].item(), lost[at]) == outcome
            for key in ("compromised", "seen", "isolated", "vulnerability"):
                np.testing.assert_array_equal(state[key][at], getattr(game, key), key)
            for key, values in game.own.items():
                np.testing.assert_array_equal(state["own"][key][at], values, key)
            np.testing.assert_array_equal(seen["blue"][at, 0, 2:], game.features())
        running -= set(np.flatnonzero(lost))
    assert played == {*model.red, *model.blue}
    assert (len(running) < ENVS) == (model is not DeepScan)


def test_the_chances_of_privilege_are_its_settings():
    env = on_the_ring("privilege", {}, netsiege.make_vec, side="red", blue="idle", num_envs=8000)
    env.reset()
    env.set_state(compromised=[0])
    attack = netsiege.RedActionKind.BASIC_ATTACK
    for kind, node in [(attack, 1), ("escalate", 0), (attack, NODES - 1)]:
        first, step, _ = env.action_numbers[kind]
        env.step(np.full(8000, first + step * node))
    taken, root = env.state()["compromised"], env.state()["own"]["root"][:, 0] == 1
    shares = [taken[:, 1].mean(), root.mean(), taken[~root, -1].mean(), taken[root, -1].mean()]
    assert shares == pytest.approx([0.25, 0.5, 0.25, 1], abs=0.025)


def test_set_state_takes_what_state_gives():
    env = on_the_ring("ransomware", {"own.fuse_steps": "2..4"}, netsiege.make_vec)
    env.reset()
    assert set(env.state()["settings"]["own.fuse_steps"]) == {2, 3, 4}
    seen, _ = env.set_state([3, 5], compromised=[4], vulnerability=0.5, own={"encrypted": 1})
    assert np.flatnonzero(seen[:, 2].any(1)).tolist() == [3, 5]
    copy, state = pickle.loads(pickle.dumps(env)), env.state()
    given = ("compromised", "seen", "isolated", "vulnerability", "own")
    copy.set_state(**{key: state[key] for key in given})
    np.testing.assert_equal(dict(copy.state()), dict(state))
    assert env.step(np.zeros(ENVS, int))[2].nonzero()[0].tolist() == [3, 5]
    for wrong, cause in [({"encrypted": 256}, "0 to 255"), ({"fuze": 1}, "the nearest is fuse")]:
        with pytest.raises(ValueError, match=cause):
            env.set_state(own=wrong)
    with pytest.raises(ValueError, match="a mask must be boolean"):
        env.set_state(compromised=state["compromised"][3].astype(int))


def test_a_trained_policy_and_its_dataset_play_without_the_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(RULES / "deep_scan.wgsl", "mine.wgsl")
    game = "--own-rules mine.wgsl --reward patching=-1 --set own.patch_steps=5 --set max_steps=20"
    trained(game, "--defenders 2 --action-masks --steps 512 --out blue.safetensors")
    file, resume = pathlib.Path("mine.wgsl"), "--resume --steps 1024 --out blue.safetensors"
    file.write_text(file.read_text().replace("RECENT = 10u", "RECENT = 9u"))
    with pytest.raises(ValueError, match="would change --own-rules"):
        trained(game, resume)
    file.unlink()
    trained(resume)

    env = netsiege.make_vec(config="blue.safetensors", num_envs=3, device="cpu")
    assert {"deep_scan", "patch"} <= env.action_numbers.keys()
    assert env.single_observation_space.shape == (2, 12 + 4 * 16)
    netsiege.record(env, "blue.safetensors", "data", steps=30, seed=2, state=True)
    as_packed = netsiege.Dataset("data", observation="packed")["observations"]
    waits = netsiege.Dataset("data")["state_own.wait"]
    assert set(np.unique(waits)) == {0, 1, 2, 3, 4}
    # Each node is in the zone of one defender.
    np.testing.assert_array_equal(as_packed[:, :, :, 2].sum(2), 51 * waits)
    with pytest.raises(ValueError, match="with the features wait, checked"):
        netsiege.make_vec(observation="focus:4", defenders=2).evaluate("blue.safetensors")


def test_jax_plays_the_games_of_a_batch():
    jax = library("jax")
    game = {"own_rules": RULES / "deep_scan.wgsl", "reward": {"patching": -1}}
    pure, env = netsiege.jax.make(**game), netsiege.make_vec(**game, device="cpu")
    (ours, state), (theirs, _) = pure.reset(jax.random.key(5)), env.reset(seed=5)
    first, step, _ = env.action_numbers["patch"]
    for node in range(3):
        ours, state, reward, *_ = pure.step(None, state, first + step * node)
        theirs, rewards, *_ = env.step([first + step * node])
        np.testing.assert_array_equal(ours, theirs[0])
        assert reward == rewards[0] == -min(node + 1, 2)


def test_one_game_takes_a_state_too():
    env = netsiege.make(device="cpu")
    env.reset(seed=0)
    observation, _ = env.set_state(compromised=[2, 5], seen=[5, 6])
    assert np.flatnonzero(observation[0] & 1).tolist() == [5]
