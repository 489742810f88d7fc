"""The one masked sampler, and the settings that drive it."""
