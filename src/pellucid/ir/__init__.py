"""The in-memory module, its reader and writer, the editor and the verifier."""
