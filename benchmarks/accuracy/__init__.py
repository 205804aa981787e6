"""How right the lenses are on real repositories."""
