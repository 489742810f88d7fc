"""The ASR models, and what scorers share: the cache, checkpoints and signal analysis."""
