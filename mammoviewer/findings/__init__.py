"""What is said of an image: readings, findings, outlines and predictions."""
