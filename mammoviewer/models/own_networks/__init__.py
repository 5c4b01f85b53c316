"""A user's own network: its inputs, its outputs, and ONNX Runtime and torch to run it."""
