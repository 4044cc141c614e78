"""Feeds pellucid bad input. The only outcomes allowed are an output or a clear error."""
