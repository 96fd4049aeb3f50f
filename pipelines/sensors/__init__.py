"""The schedule and the sensors, through which Dagster's daemon runs a home unattended."""
