"""A Debug Adapter Protocol server over the interpreter and its debugger model."""
