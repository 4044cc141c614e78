"""Reads debug instructions into locations and records, and writes them back for real debuggers."""
