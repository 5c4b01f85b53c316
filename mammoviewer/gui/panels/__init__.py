"""The parts of the window. Each has an `install` function, and none imports another."""
