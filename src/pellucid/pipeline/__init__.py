"""The pass table, recipes and flags, and the runner."""
