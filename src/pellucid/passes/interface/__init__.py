"""Passes over a shader's inputs, outputs and resources."""
