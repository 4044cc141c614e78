"""Passes over the module as a whole."""
