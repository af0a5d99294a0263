"""The `netsiege` command."""

import os
import signal
import sys

from . import _core


def main() -> int:
    # Python's own handler would wait until the command had finished.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # CUDA starts in half the time with one queue to the card, and the command needs no more.
    os.environ.setdefault("CUDA_DEVICE_MAX_CONNECTIONS", "1")
    return _core.main(["netsiege", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
