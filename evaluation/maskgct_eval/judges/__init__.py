"""The pretrained models that hear a clip: recognisers, speaker models and UTMOS."""
