"""From a prompt and a text to speech."""
