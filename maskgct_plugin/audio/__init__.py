"""Reading, resampling and writing audio, and the units that measure it."""
