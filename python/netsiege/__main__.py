"""The `netsiege` command."""

import signal
import sys

from . import _core


def main() -> int:
    # Python's own handler would wait until the command had finished.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _core.main(["netsiege", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
