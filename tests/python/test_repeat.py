"""A policy file holds its game and its training, so anybody can play it and repeat it."""

import json
from pathlib import Path

import pytest
import torch
from common import words
from training import events, in_an_empty_folder, trained, with_a_short_comparison  # noqa: F401

import netsiege
from netsiege import Policy, train

GAME = "--network gnp:nodes=9,p=0.5,count=3 --set game_rules.max_steps=6 --seed 5"
OFFICE = "payroll,gateway\ngateway,laptop\nlaptop,printer\nprinter,vault\nvault,payroll\n"


@pytest.fixture
def checksum(cli, capfd):
    def of_a_run(*options):
        capfd.readouterr()  # The trainer has printed there too.
        return cli("run --device cpu --envs 4", *options)["policies"][0]["checksum"]

    return of_a_run


def again(*options):
    return train.main(words("--out again.safetensors --overwrite", *options))


def assert_same_file(first, second="again.safetensors"):
    assert Path(first).read_bytes() == Path(second).read_bytes()


@pytest.mark.parametrize(
    "options",
    [
        "--reward lost=-1,taken=-0.25 --defenders 2 --red sine-wave --gamma 0.9",
        "--side red --blue guard --red-view network --action-masks --architecture nodes",
        "--self-play --side red",
    ],
)
def test_a_policy_file_repeats_its_run(options, path):
    device = f"--device {path.device}"
    trained(GAME, options, device, "--steps 2048 --out first.safetensors")
    again("--config first.safetensors", device)
    assert_same_file("first.safetensors")
    if "--self-play" in options:
        again("--config first.blue.safetensors", device)
        assert_same_file("first.blue.safetensors", "again.blue.safetensors")
    assert again("--config first.safetensors --seed 6", device)["seed"] == 6
    first, other = (Policy.load(f"{name}.safetensors") for name in ("first", "again"))
    assert (
        first.training == other.training
        and (first.logits([1] * 60) != other.logits([1] * 60)).any()
    )


def test_a_run_that_was_resumed_is_repeated_too():
    trained(GAME, "--self-play --steps 1024")
    trained("--resume --steps 3000 --envs 32 --learning-rate 0.01")
    again("--config blue.safetensors --device cpu")
    assert_same_file("blue.safetensors")


def test_the_file_the_json_and_tensorboard_say_the_same_and_run_plays_that_game(checksum):
    result = train.main(words(GAME, "--device cpu --envs 4 --steps 1 --gae 0.5 --logdir curves"))
    policy = Policy.load("blue.safetensors")
    assert (policy.config, policy.training) == (result["config"], result["training"])
    assert (policy.observation, policy.training["settings"]["gae"]) == ("ranked:8", 0.5)
    (text,) = events("curves").Tensors("run/text_summary")
    shown = json.loads(text.tensor_proto.string_val[0])
    assert (shown["version"], shown["seed"]) == (netsiege.__version__, 5)
    assert shown["config"] == policy.config
    assert shown["training"]["settings"] == policy.training["settings"]
    assert netsiege.__version__.encode() in Path("blue.safetensors").read_bytes()
    assert checksum("--policy blue.safetensors") == checksum("--policy blue.safetensors", GAME)


def test_a_file_asks_for_its_network_and_its_opponent_and_gives_away_neither(checksum, tmp_path):
    (tmp_path / "private").mkdir()
    network, red = tmp_path / "private/office.csv", tmp_path / "private/red.safetensors"
    network.write_text("source,target\n" + OFFICE)
    marks = "--entry gateway --high-value vault --set game_rules.max_steps=6"
    trained("--network", network, marks, "--side red --steps 512 --out", red)
    trained("--network", network, marks, "--red", red, "--steps 1024")
    for secret in "private", tmp_path.name, *OFFICE.replace(",", " ").split():
        assert secret.encode() not in Path("blue.safetensors").read_bytes()

    with pytest.raises(ValueError, match=r"office\.csv.*--network"):
        again("--config blue.safetensors --device cpu")
    with pytest.raises(ValueError, match=r"red\.safetensors.*--red"):
        again("--config blue.safetensors --device cpu --network", network)
    files = "--network", network, "--red", red
    again("--config blue.safetensors --device cpu", *files)
    assert_same_file("blue.safetensors")
    played = checksum("--policy blue.safetensors", *files)
    assert played == checksum("--policy blue.safetensors", *files, marks)
    assert checksum("--policy clean", *files) == checksum("--policy clean", *files, marks)


def test_a_config_gives_the_game_and_options_override_it():
    Path("game.yaml").write_text("network: ring:nodes=7\nobservation: nodes\nreward: {lost: -2}\n")
    result = again(
        "--config game.yaml --device cpu --envs 4 --steps 1 --set game_rules.max_steps=3"
    )
    config = result["config"]
    assert (config["network"], config["observation"]) == (["ring:nodes=7"], "nodes")
    assert (config["reward"], config["game_mode"]["game_rules"]["max_steps"]) == ({"lost": -2}, 3)
    with pytest.raises(ValueError, match="is an input"):
        again("--config again.safetensors")


def test_an_imported_policy_holds_its_environments_game():
    env = netsiege.make_vec("ring:nodes=7", observation="focus:1", device="cpu", reward={"won": 1})
    policy = Policy.from_torch(torch.nn.Linear(24, env.single_action_space.n), env).greedy()
    policy.save("imported.safetensors")
    for each in policy, Policy.load("imported.safetensors"):
        assert each.training is None
        assert netsiege.make_vec(config=each, device="cpu").config == env.config
