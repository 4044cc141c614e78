"""Measures pellucid beside spirv-opt. `make bench` runs this, and docs/performance.md gives the method."""
