"""The `maskgct-eval` command: thin shells that import what they need only when they run."""
