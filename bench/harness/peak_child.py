"""Runs a command and prints its ru_maxrss, in KiB.

A process inherits the peak of the one that starts it, so this small one stands between the harness and the command.
"""

import resource
import subprocess
import sys

if __name__ == "__main__":
    status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
    # One write, since several processes may share the output.
    sys.stdout.write(f"{resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss}\n")
    sys.exit(status)
