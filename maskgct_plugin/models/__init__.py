"""The networks and their losses. Nothing here reads a file."""
