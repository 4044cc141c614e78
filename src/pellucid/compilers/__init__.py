"""`pellucid compile`: runs a shader compiler without its optimizer, and does that part itself."""
