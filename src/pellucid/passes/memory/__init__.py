"""Passes over variables, loads and stores."""
