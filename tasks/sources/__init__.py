"""Finding, reading and downloading what a user names."""
