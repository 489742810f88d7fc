"""An acoustic codec that needs no gradient step: pitch, voicing and envelope, quantized."""
