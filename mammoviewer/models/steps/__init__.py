"""What a recipe can name: each step with its parameters, declared without importing its code."""
