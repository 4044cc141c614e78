"""Runs shaders without a GPU, models debuggers, and compares two modules."""
