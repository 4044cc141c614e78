"""Passes over branches and blocks."""
