"""Training under ESPnet. The only part of the package that imports it."""
