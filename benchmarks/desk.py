from benchmarks.gui_harness import rest, scratch_home, window  # noqa: F401  # TRANSITIONAL
