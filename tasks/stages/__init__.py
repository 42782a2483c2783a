"""The per-source DAG: functions from artifacts to artifacts."""
