"""The main window, its commands, and the services that panels are given."""
