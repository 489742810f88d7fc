# The published kinds of codec at nano's size. Choose it with --codecs_config; it wants a GPU.
speech_encoder: {name: facebook/wav2vec2-base-960h, layer: 8}
semantic_codec:
  kind: vq_vae
  feature_width: 768
  codes: 512
  code_width: 8
  backbone: {width: 64, inner_width: 192, layers: 2}
acoustic_codec:
  kind: rvq_vocos
  levels: 6
  codes: 256
  code_width: 8
  encoder_width: 6
  strides: [3, 4, 5, 8]
  latent_width: 64
  backbone: {width: 160, inner_width: 480, layers: 4}
  fft_size: 1920
