"""From single sources to clips, a split and a manifest, and back out to models."""
