"""Pose networks, and the decoder that they share."""
