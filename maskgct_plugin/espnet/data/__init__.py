"""From a corpus to the tables that ESPnet trains on."""
