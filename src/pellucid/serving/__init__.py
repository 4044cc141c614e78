"""`pellucid serve`: warm workers for the native launcher in launcher/."""
