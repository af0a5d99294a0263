"""`scripts/test` fails when any of its steps does. Stand-ins take the place of every tool."""

import os
import shutil
import subprocess

import pytest
from common import ROOT, missing, run

TOOLS = "apt-get cargo maturin micromamba mypy pip pytest python3 ruff spirv-val sudo"
OTHERS = ".venv/bin/pip .venv/bin/uv scripts/check-docs scripts/check-targets"
STAND_IN = '#!/bin/sh\ncase "${0##*/} $*" in "$FAILING"*) exit 7 ;; esac\n'


def status_when(failing, folder):
    tools = [f"bin/{tool}" for tool in TOOLS.split()]
    for name in [*tools, *OTHERS.split(), "target/debug/examples/example"]:
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(STAND_IN)
        path.chmod(0o755)
    (folder / ".venv/bin/activate").touch()
    (folder / "examples").mkdir()
    (folder / "examples/example.rs").touch()
    script = shutil.copy(ROOT / "scripts/test", folder / "scripts")
    env = {"PATH": f"{folder / 'bin'}:{os.environ['PATH']}", "FAILING": failing}
    return subprocess.run(script, env=env, capture_output=True, timeout=60).returncode


def test_it_passes_when_every_step_does(tmp_path):
    assert status_when("nothing", tmp_path) == 0


@pytest.mark.parametrize(
    "step",
    [
        "uv pip install",
        "check-targets",
        "cargo test -q --workspace --no-run",
        "cargo build",
        "cargo fmt",
        "ruff check",
        "ruff format",
        "mypy",
        "check-docs",
        "maturin build",
        "cargo test --workspace",
        "cargo test -q --workspace --test suite",
        "example",
        "pytest",
    ],
)
def test_a_failed_step_fails_it(step, tmp_path):
    assert status_when(step, tmp_path) == 7


@pytest.mark.parametrize(
    ("source", "options", "cause"),
    [
        ("src/lib.rs", "--test", "length comparison"),
        ("src/lib.rs", "--crate-type=lib", "never used"),
        ("src/main.rs", "--crate-type=bin", "length comparison"),
    ],
)
def test_the_build_fails_on_a_lint(source, options, cause, tmp_path):
    if not shutil.which("clippy-driver"):
        missing("clippy is not installed")
    (tmp_path / "src").mkdir()
    (tmp_path / source).write_text("fn main() { dbg!(vec![1].len() == 0); }")
    wrapper = ROOT / "scripts/rustc-with-clippy"
    assert cause in run(wrapper, "rustc", source, options, cwd=tmp_path, status=1).stderr
