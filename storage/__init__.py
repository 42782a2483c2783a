"""Schemas, keys and the workspace: the only code that knows where anything lies."""
