# MaskGCT beside its peers, which `maskgct-eval benchmark` or `install` sets up.
seeds: [0, 1, 2]
systems:
  MaskGCT: amphion/MaskGCT
  MaskGCT true lengths:
    kind: maskgct
    model: amphion/MaskGCT
    lengths: true
  F5-TTS:
    kind: f5-tts
    load: {model: F5TTS_v1_Base}
    options: {nfe_step: 32}
  MaskGCT original: amphion-maskgct
  VALL-E reproduction: amphion-valle
