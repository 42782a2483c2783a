"""Pictures and files of dances and tracks."""
