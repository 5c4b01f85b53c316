"""Each module or package here adds itself to the window through install(bench)."""
