# Read by `dagster dev` in this folder when DAGSTER_HOME is unset. `hindcast ui` keeps its own in the home.
telemetry:
  enabled: false
nux:
  enabled: false
