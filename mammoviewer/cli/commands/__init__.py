"""One module a command. Heavy libraries are imported inside run(), to keep --help quick."""
