"""Scores and compares any zero-shot text-to-speech system. Importing this loads no torch."""
