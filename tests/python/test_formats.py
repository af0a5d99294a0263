"""The samples of `scripts/keep_samples.py` open whole, and a later release's files are refused."""

import json
import shutil
from pathlib import Path

import pytest
import safetensors.numpy
from common import SAMPLES, assert_same, words
from training import in_an_empty_folder, with_a_short_comparison  # noqa: F401

import netsiege
from netsiege import train
from netsiege.train import checkpoint

RELEASE = SAMPLES / "release-0.2.0"
CHECKPOINT_STEP = 7


@pytest.fixture(
    params=sorted(path.parent for path in SAMPLES.glob("release-*/*/config.json")),
    ids=lambda path: f"{path.parent.name}/{path.name}",
)
def sample(request, tmp_path):
    """Its files are copied to the current folder too."""
    shutil.copytree(request.param, tmp_path, dirs_exist_ok=True)
    return request.param


def read_json(path):
    return json.loads(Path(path).read_text())


def header(path):
    with safetensors.safe_open(path, "numpy") as file:
        return file.metadata()


def leaves(document, path=()):
    """Each value by its keys. A later release may add keys, so tests look for the sample's."""
    if not isinstance(document, dict | list):
        return {path: document}
    items = document.items() if isinstance(document, dict) else enumerate(document)
    return {at: leaf for key, part in items for at, leaf in leaves(part, (*path, key)).items()}


def test_a_config_and_a_policy_play_the_games_that_they_did(sample, cli):
    checksums = read_json("checksums.json")
    policies = [f"--policy={policy}" for policy in checksums]
    played = cli("run --device cpu --envs 8 --steps 30 --config config.json", *policies)
    assert {each["policy"]: each["checksum"] for each in played["policies"]} == checksums
    policy, stored = netsiege.Policy.load("blue.safetensors"), header("blue.safetensors")
    assert [policy.config, policy.training] == [
        json.loads(stored[key]) for key in ("config", "training")
    ]


def test_a_checkpoint_plays_on_as_its_dataset_did(sample):
    data = netsiege.Dataset("dataset", device="cpu")
    env = netsiege.make_vec(config=data, num_envs=2, autoreset_mode="same_step", device="cpu")
    env.reset(seed=999)
    seen, _ = env.restore("checkpoint.safetensors")
    steps = [data[key][CHECKPOINT_STEP:] for key in ("observations", "actions", "rewards")]
    assert len(steps[0]) > 3
    for before, actions, rewards in zip(*steps, strict=True):
        assert_same(seen, before)
        seen, earned, *_ = env.step(actions)
        assert_same(earned, rewards)


def test_a_dataset_is_recorded_again_from_its_manifest_and_inputs(sample, cli):
    for lost in [*Path("dataset").glob("shard-*"), Path("dataset/episodes.csv")]:
        lost.unlink()
    cli("record --device cpu --resume --out dataset")
    ours, stored = (netsiege.Dataset(at, device="cpu") for at in ("dataset", sample / "dataset"))
    assert_same(list(ours.shards()), list(stored.shards()))
    assert ours.to_pandas().equals(stored.to_pandas())


def test_a_training_checkpoint_resumes_whole(sample):
    # The run has all its steps, so what it saves is what it read.
    steps = train.main(words("--resume --device cpu"))["steps"]
    for file in [*sample.glob("blue*.safetensors"), *sample.glob("*.checkpoint")]:
        assert_same(safetensors.numpy.load_file(file.name), safetensors.numpy.load_file(file))
    assert train.main(words("--resume --device cpu --steps", 2 * steps))["steps"] == 2 * steps


def test_an_assessment_keeps_its_keys_and_its_risk():
    stored = read_json(RELEASE / "assessment.json")
    game = {"entry": "0", "high_value": "2", "policy": "idle", "observation": "packed"}
    found = netsiege.assess("ring:nodes=5", what_if="harden 1", episodes=32, device="cpu", **game)
    sentences = {"summary": [], "assumptions": []}
    assert leaves(stored | sentences).keys() <= leaves(found).keys()
    assert [found[key] for key in ("format", "risk")] == ["netsiege-assessment", stored["risk"]]


def test_a_sweep_is_compared_with_the_releases(cli):
    sweep = "bench --device cpu --nodes 18 --envs 4 --steps 2 --compare", RELEASE / "bench.json"
    assert all(point["change"] for point in cli(*sweep, "--actions-per-step 2")["points"])
    assert "actions_per_step was 2" in cli(*sweep)["points"][0]["not_compared"]


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("release-0.2.0/flow-log/config.json", "check --config later/config.json"),
        ("release-0.2.0/flow-log/dataset/manifest.json", "view later"),
        ("release-0.2.0/bench.json", "bench --compare later/bench.json"),
        ("collectives-1.json", "bench --collectives later/collectives-1.json"),
    ],
)
def test_json_of_a_later_version_is_refused(name, line, cli):
    later = Path("later", Path(name).name)
    later.parent.mkdir()
    document = read_json(SAMPLES / name)
    later.write_text(json.dumps(document | {"version": document["version"] + 1}))
    refusal = cli(line, status=2)
    assert str(later) in refusal and "a later netsiege wrote" in refusal


@pytest.mark.parametrize(
    ("option", "name", "advice"),
    [
        ("--network", "policy-2.safetensors", "--policy"),
        ("--config", "release-a0872da/default-network.safetensors", "--network"),
        ("--policy", "model-1.safetensors", "ModelPolicy.load"),
    ],
)
def test_a_file_of_ours_in_the_wrong_place_is_refused_with_its_own(option, name, advice, cli):
    assert advice in cli("run --device cpu", option, SAMPLES / name, status=2)


def test_parts_of_a_later_version_are_refused():
    index = read_json(SAMPLES / "parts-1/manifest.json")
    Path("manifest.json").write_text(json.dumps(index | {"version": 2}))
    with pytest.raises(ValueError, match="a later netsiege wrote"):
        netsiege.Dataset(".")


@pytest.mark.parametrize(
    ("name", "key", "read"),
    [
        ("release-0.2.0/flow-log/checkpoint.safetensors", "version", netsiege.Snapshot.load),
        ("release-0.2.0/flow-log/checkpoint.safetensors", "stream", netsiege.Snapshot.load),
        ("release-0.2.0/flow-log/blue.safetensors", "version", netsiege.Policy.load),
        ("training-2.checkpoint", "version", lambda _: checkpoint.read("later")),
        ("model-1.safetensors", "version", lambda path: train.ModelPolicy.load(path, "m.py:M")),
        ("release-a0872da/default-network.safetensors", "netsiege-networks", netsiege.make_vec),
    ],
)
def test_safetensors_of_a_later_version_are_refused(name, key, read):
    about, later = header(SAMPLES / name), "later" + Path(name).suffix
    about[key] = str(int(about[key]) + 1)
    safetensors.numpy.save_file(safetensors.numpy.load_file(SAMPLES / name), later, about)
    with pytest.raises(ValueError, match=f"{later}: a later netsiege wrote"):
        read(later)
