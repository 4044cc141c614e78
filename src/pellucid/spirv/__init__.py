"""The SPIR-V format: grammar tables, words and assembly text."""
