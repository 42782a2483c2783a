"""The order of work, and the reports shown in the Prefect UI."""
