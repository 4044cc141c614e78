"""What an instruction does: its effects, and its value on constants."""
