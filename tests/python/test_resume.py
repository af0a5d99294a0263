"""The trainer never loses an agent, and a resumed run is the same run."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from common import assert_same, run, wait_until, words
from training import (  # noqa: F401
    SMALL,
    curve,
    events,
    in_an_empty_folder,
    trained,
    with_a_short_comparison,
)

import netsiege
from netsiege import _core, train
from netsiege.train import checkpoint

BRIEF = "--set game_rules.max_steps=6 --steps 512"
RING = "".join(f"{node} {(node + 1) % 8}\n" for node in range(8))
needs_signals = pytest.mark.skipif(os.name != "posix", reason="it sends signals")


def agents():
    return {path.name: path.read_bytes() for path in Path().glob("*.safetensors*")}


def refused(cause, *options):
    before = agents()
    with pytest.raises(ValueError, match=cause):
        trained(*options)
    assert agents() == before


def test_an_agent_is_replaced_only_on_request():
    trained(BRIEF, "--resume")
    first = agents()
    refused("there already.*--overwrite", BRIEF)
    os.rename("blue.safetensors", "moved.safetensors")
    refused(r"blue\.safetensors\.checkpoint: .* there already", BRIEF)
    # A scheduler may restart a job that has finished.
    trained(BRIEF, "--resume")
    assert agents()["blue.safetensors"] == first["blue.safetensors"]
    os.remove("blue.safetensors.checkpoint")
    refused(r"blue\.safetensors\.checkpoint is missing", BRIEF, "--resume")
    trained(BRIEF, "--overwrite --seed 1")
    assert agents()["blue.safetensors"] != first["blue.safetensors"]


def test_self_play_resumes_with_both_checkpoints_or_with_nothing_to_lose():
    rivals = "blue.red.safetensors.checkpoint"
    trained(BRIEF, "--self-play --seed 1 --out other.safetensors")
    trained(BRIEF, "--self-play")
    os.remove(rivals)
    refused(f"{rivals} is missing", "--resume")
    shutil.copy("other.red.safetensors.checkpoint", rivals)
    refused("from another run", "--resume")
    # This is all that a kill in the very first save leaves.
    for name in ("blue.safetensors", "blue.red.safetensors", "blue.safetensors.checkpoint"):
        os.remove(name)
    assert trained(BRIEF, "--self-play --resume")["training"]["stops"] == []


def test_a_run_goes_on_with_its_own_game_and_curves_and_refuses_another(tmp_path):
    Path("ring.txt").write_text(RING)
    first = trained(BRIEF, "--network ring.txt --reward lost=-1 --red sine-wave --gamma 0.5")
    for change, name in [
        ("--network default", "network"),
        ("--reward lost=-2", "reward"),
        ("--rules yt1", "rules"),
        ("--red valid", "red"),
        ("--set game_rules.max_steps=7", "max_steps"),
        ("--seed 4", "seed"),
        ("--side red --out blue.safetensors", "--side"),
        ("--hidden 24", "--hidden from 16 to 24"),
    ]:
        refused(f"would change .*{name}", "--resume --steps 1024", change)

    Path("ring.txt").write_text(RING + "0 4\n")
    refused("would change --network .*its file", "--resume")
    # A file may move, and an option may spell out what the run had.
    os.mkdir("moved")
    Path("moved/ring.txt").write_text(RING)
    moved = trained("--resume --network moved/ring.txt --defenders 1 --rules corrected --seed 0")

    second = train.main(words("--resume --steps 1024 --device cpu"))
    assert second["steps"] == 1024 and second["config"] == moved["config"]
    assert second["config"]["reward"] == {"lost": -1} and second["config"]["red"] == "sine-wave"
    assert second["training"]["settings"] == first["training"]["settings"] | {"steps": 1024}
    (curves,) = Path("runs").iterdir()
    assert [point.step for point in curve(curves, "entropy")] == [512, 1024]


def test_a_damaged_checkpoint_is_refused():
    trained(BRIEF, "--self-play --hidden 1 --observation focus:1")
    path = checkpoint.path_beside("blue.safetensors")
    whole = path.read_bytes()
    for at in range(0, len(whole), 7):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 1 << at % 8]) + whole[at + 1 :])
        with pytest.raises(ValueError, match=str(path)):
            checkpoint.read("blue.safetensors")
    path.write_bytes(whole[:-100])
    refused("not a whole checkpoint", "--resume")
    shutil.copy("blue.safetensors", path)
    refused("not a checkpoint", "--resume")
    _core.save_vectors(path, {"format": "netsiege-training", "version": "3"}, {})
    refused("later netsiege", "--resume")


def has_a_point(folder):
    return os.path.isdir(folder) and events(folder).Tags()["scalars"]


@needs_signals
@pytest.mark.parametrize(("name", "status"), [("SIGKILL", -9), ("SIGTERM", 143)])
def test_a_run_is_locked_until_it_is_stopped_and_then_resumes(name, status):
    # A kill may come in the middle of a write. SIGTERM must make a checkpoint of its own.
    often = "--checkpoint-every", 0 if name == "SIGKILL" else 1000
    options = SMALL, "--set game_rules.max_steps=6 --logdir curves --resume", *often
    command = words(sys.executable, "-m netsiege.train", *options)
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            wait_until(lambda: os.path.exists("blue.safetensors") or has_a_point("curves"))
            with pytest.raises(ValueError, match="another process is training there"):
                trained("--overwrite")
        finally:
            process.send_signal(getattr(signal, name))
    assert process.returncode == status
    before = checkpoint.read("blue.safetensors")
    assert netsiege.Policy.load("blue.safetensors").observation == "focus:4"

    # With a rate of 0, the weights can only be those of the checkpoint.
    steps = before.progress.steps + 1024
    result = trained("--resume --learning-rate 0 --steps", steps)
    after = checkpoint.read("blue.safetensors")
    assert result["steps"] == steps and result["seconds"] > before.progress.seconds
    assert after.learner["count"] == before.learner["count"] + 4
    assert_same(*(each.learner["network.weights"] for each in (before, after)))
    assert sorted(os.listdir()) == ["blue.safetensors", "blue.safetensors.checkpoint", "curves"]


@needs_signals
def test_what_a_killed_write_leaves_is_removed_by_the_next():
    # The file outgrows its limit, and the signal for that ends the process in the middle of it.
    Path("killed.py").write_text("""
import resource, signal
from netsiege import _core
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))
_core.write_output("blue.safetensors", bytes(100))
""")
    run(sys.executable, "killed.py", status=-signal.SIGXFSZ)
    assert list(Path().glob(".partial*"))
    trained(BRIEF)
    assert not list(Path().glob(".*"))


def test_a_run_outlives_its_curves_and_is_saved_after_an_error(monkeypatch, capsys):
    def fill_the_disk(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(train.report.RecordWriter, "write", fill_the_disk)
    assert trained(BRIEF)["steps"] == 512
    assert capsys.readouterr().err.count("No space left") == 1
    monkeypatch.setattr(train.report.Curves, "add", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        trained("--resume --steps 1024")
    assert netsiege.Policy.load("blue.safetensors").training["steps"] == 1024


@needs_signals
def test_a_signal_to_any_rank_stops_and_saves_the_run():
    Path("rank.py").write_text("""
import os, signal
from netsiege.train import run, trainee
advance, calls = trainee.Trainee.advance, []
def counted(self, done):
    calls.append(self)
    if len(calls) == 3 and os.environ["RANK"] == "1":
        signal.raise_signal(signal.SIGTERM)
    advance(self, done)
trainee.Trainee.advance = counted
run.main()
""")
    launcher = "-m torch.distributed.run --standalone --local-addr 127.0.0.1 --nproc-per-node 2"
    ran = run(sys.executable, launcher, "rank.py", SMALL, "--steps 10240", status=1)
    assert "--resume goes on" in ran.stderr
    assert checkpoint.read("blue.safetensors").progress.steps == 3 * 1024
