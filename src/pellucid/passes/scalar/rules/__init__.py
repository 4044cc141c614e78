"""Algebraic rules as data, and the code that applies them. docs/rules.md describes the notation."""
