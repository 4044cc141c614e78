"""Optimizes many files on many processes or machines."""
