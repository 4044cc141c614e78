"""The page that `pellucid explain` writes."""
