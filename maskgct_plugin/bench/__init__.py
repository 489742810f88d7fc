"""`maskgct bench`: one fixed workload, timed under several presets and precisions."""
