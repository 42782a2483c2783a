"""The papers' tables: which models they need, and how their scores are laid out."""
