"""Running work in a thread or in the model process."""
