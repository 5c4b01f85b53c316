"""From a recipe to a trained model: train, evaluate, predict, model files, device choice."""
