"""Checkpoints, downloads, devices and precision."""
