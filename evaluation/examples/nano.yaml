# The comparison in docs/measurements.md. Piper is set up in the working folder:
#   python -m venv piper && piper/bin/pip install piper-tts
#   hf download rhasspy/piper-voices --include 'en/en_US/ljspeech/medium/*' --local-dir piper
seeds: [0]
systems:
  nano:
    kind: maskgct
    model: nano
  nano codec:
    kind: codec
    model: nano
  Piper:
    kind: command
    command:
      - piper/bin/python
      - evaluation/examples/piper_lines.py
      - piper/en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx
    revision: en_US-ljspeech-medium
