"""The chorus network: its shape, its training and its scores."""
