"""Whole modules to words and back. `reader.py` and `writer.py` are the doors."""
