"""Shrinks a module for as long as it shows a bug. It edits words, and so shares no fault with the optimizer."""
