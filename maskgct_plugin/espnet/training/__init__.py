"""Each network under ESPnet's trainers."""
