"""What is open and who is reading: state without widgets, which announces its changes."""
