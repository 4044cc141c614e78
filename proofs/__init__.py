"""Gives each algebraic rule to an SMT solver. docs/rules.md says what a proof covers."""
