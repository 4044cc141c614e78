"""Facts about functions and modules, computed on demand."""
