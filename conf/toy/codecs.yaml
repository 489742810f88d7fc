# The published kinds of network, far too small to speak: every stage runs in seconds.
speech_encoder: {name: facebook/wav2vec2-base-960h, layer: 2}
semantic_codec:
  kind: vq_vae
  feature_width: 768
  codes: 32
  code_width: 8
  backbone: {width: 32, inner_width: 64, layers: 1}
acoustic_codec:
  kind: rvq_vocos
  levels: 3
  codes: 32
  code_width: 8
  encoder_width: 2
  strides: [3, 4, 5, 8]
  latent_width: 16
  backbone: {width: 32, inner_width: 64, layers: 1}
  fft_size: 1920
