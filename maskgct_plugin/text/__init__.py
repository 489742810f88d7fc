"""Text to words, to phones, to ids."""
