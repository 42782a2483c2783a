"""From detections to each dancer's clean motion."""
