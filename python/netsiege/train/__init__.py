"""A PPO trainer with a PyTorch learner. Run it as `python -m netsiege.train`.

Read `ppo.py` for the algorithm, `networks.py` for what it trains, and `run.py` for the loop around
them. `main` takes the command's arguments, so a script can train without starting a process.
"""

import time

#: Importing PyTorch is part of the start-up time that the command reports.
STARTED = time.perf_counter()

try:
    from .model import Interface
    from .model_policy import ModelPolicy
    from .networks import Mlp, NodeShared
    from .run import main
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        f"netsiege.train needs {error.name}; install it with: pip install 'torch>=2.10' tensorboard",
        name=error.name,
    ) from error

__all__ = ["Interface", "Mlp", "ModelPolicy", "NodeShared", "main"]
