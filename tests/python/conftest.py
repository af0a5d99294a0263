import json
import os
from pathlib import Path
from typing import NamedTuple

import pytest
import torch
from browser import open_page, pytest_collection_modifyitems, tab  # noqa: F401
from common import ROOT, library, missing, words

import netsiege
from netsiege import _core

# Ray reads these on import. The second keeps its nodes on loopback.
os.environ |= {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
# So does Triton. With no GPU, it runs its kernels in NumPy.
os.environ["TRITON_INTERPRET"] = str(int(not torch.cuda.is_available()))
# JAX would otherwise take most of the GPU's memory for itself.
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"


@pytest.fixture(scope="session")
def shaders():
    """The first adapter: a hardware GPU if there is one, else software Vulkan."""
    try:
        netsiege.make_vec(device=0).close()
    except netsiege.DeviceError as error:
        (pytest.fail if os.environ.get("NETSIEGE_REQUIRE_SHADERS") else pytest.skip)(str(error))
    return "0"


@pytest.fixture(params=["twin", "shaders"])
def device(request):
    return "cpu" if request.param == "twin" else request.getfixturevalue("shaders")


@pytest.fixture(scope="session")
def cuda():
    """The device of the `cuda` path. A test that needs one is skipped without it, and says so."""
    if not torch.cuda.is_available():
        pytest.skip("the cuda path was not tested: there is no CUDA device")
    return "gpu"


class ArrayPath(NamedTuple):
    #: What `env.path` must be for PyTorch and JAX.
    name: str
    device: str


@pytest.fixture(params=["host", "cuda"])
def path(request):
    """Runs a test once for each path by which a framework's arrays can come."""
    name = request.param
    return ArrayPath(name, request.getfixturevalue("cuda") if name == "cuda" else "cpu")


@pytest.fixture
def with_triton(path):
    """PyTorch's name for the device on which Triton's kernels run."""
    if path.name == "host" and os.environ["TRITON_INTERPRET"] == "0":
        pytest.skip("Triton compiles for this machine's GPU, so it can't run on the host")
    library("triton")
    torch.manual_seed(0)
    return "cuda" if path.name == "cuda" else "cpu"


@pytest.fixture(scope="session")
def files():
    folder = Path(os.environ.get("NETSIEGE_FILES", ROOT.parent / "shared/files"))
    if not folder.is_dir():
        missing(f"{folder} is absent; set NETSIEGE_FILES to the real files")
    return folder


@pytest.fixture
def cli(capfd):
    """Runs the command in this process. It returns the JSON, or a failed run's message."""

    def run(*parts, status=0):
        ended = _core.main(["netsiege", *words(*parts), "--json"])
        printed = capfd.readouterr()
        assert ended == status, printed.err
        return printed.err if status else json.loads(printed.out)

    return run
