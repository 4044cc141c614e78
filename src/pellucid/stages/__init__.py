"""Optimizes the stages of one graphics pipeline together."""
