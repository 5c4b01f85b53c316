"""Set everything up, and build the desktop bundle for this system in dist/."""

from environment import ROOT, prepare, run

if __name__ == "__main__":
    prepare("bundle")
    run("-m", "PyInstaller", "--noconfirm", "packaging/mammoviewer.spec", folder=ROOT)
