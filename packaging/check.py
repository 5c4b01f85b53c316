"""Set everything up, and run the tests. Arguments go to pytest."""

import sys

from environment import ROOT, prepare, run

if __name__ == "__main__":
    prepare("test")
    run("-m", "pytest", *(sys.argv[1:] or ["-q", "-n", "auto", "--maxprocesses", "4"]), folder=ROOT)
