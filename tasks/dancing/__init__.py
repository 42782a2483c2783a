"""Making the dance that `generate` writes."""
