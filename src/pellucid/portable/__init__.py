"""The portable form: among the ways to say the same in SPIR-V, the one that translators and debuggers read rightly."""
