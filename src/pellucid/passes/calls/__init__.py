"""Passes over functions and calls."""
