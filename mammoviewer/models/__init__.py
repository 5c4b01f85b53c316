"""Tasks, recipes, training, evaluation, prediction and model files.

Recipes, cards and stored results are read in the window's process, so modules here import torch
and scikit-learn only inside functions, or are reached only through a step's `target`.
"""
