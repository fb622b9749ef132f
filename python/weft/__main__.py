"""The `weft` command."""

import os
import signal
import sys

from weft import _core


def main() -> int:
    """Does what the command line asks, and returns the exit status."""
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, but a command ends when its reader has gone.
    return _core.run_command([os.fsencode(word) for word in sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
