"""A module for each kind of system, with `load(settings) -> speak(request), resolved settings`.

A peer's also has `rehearse(settings)`, which runs all that needs no weights.

They run under a peer's own Python, from 3.8 on, where this package is not installed.
"""
