"""Prefect tasks and, in the packages under them, the plain functions that do the work."""
