"""What each flow leaves in the Prefect UI."""
