"""The passes: plain functions, in folders by topic."""
