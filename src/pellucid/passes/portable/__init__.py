"""Forms that the tools behind us read correctly. These run last, just before a module is written."""
