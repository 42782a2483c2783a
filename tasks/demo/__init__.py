"""Synthetic songs, dances and videos with known answers."""
