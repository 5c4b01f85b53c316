"""Set everything up, and run MammoViewer with the given arguments."""

import sys

from environment import prepare, run

if __name__ == "__main__":
    prepare()
    run("-m", "mammoviewer", *sys.argv[1:])
