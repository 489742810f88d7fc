# MaskGCT beside its peers. Each peer has an environment of its own.
seeds: [0, 1, 2]
systems:
  MaskGCT:
    kind: maskgct
    model: amphion/MaskGCT
  MaskGCT true lengths:
    kind: maskgct
    model: amphion/MaskGCT
    lengths: true
  F5-TTS:
    kind: f5-tts
    python: envs/f5/bin/python
    load: {model: F5TTS_v1_Base}
    options: {nfe_step: 32}
  MaskGCT original:
    kind: amphion-maskgct
    python: envs/maskgct/bin/python
    checkout: Amphion  # at d3de90f
  VALL-E reproduction:
    kind: amphion-valle
    python: envs/valle/bin/python  # with transformers 4.41.2
    checkout: Amphion-valle  # at 6b1411c
    weights: valle  # a download of amphion/valle
