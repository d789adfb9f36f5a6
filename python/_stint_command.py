"""The `stint` command of a wheel.

It is outside the package, since importing that would obey the STINT_ variables that are meant for
the command.
"""

import os
import signal
import sys


def main() -> None:
    # Python ignores these two, and the programs that `stint run` starts would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    command = os.path.join(os.path.dirname(__file__), "stint", "bin", "stint")
    os.execv(command, [command, *sys.argv[1:]])
