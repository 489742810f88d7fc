# The published kinds of codec, at a size that learns on one core in an hour and a half.
speech_encoder: {name: facebook/wav2vec2-base-960h, layer: 8}
semantic_codec:
  kind: vq_vae
  feature_width: 768
  codes: 512
  code_width: 384
  backbone: {width: 384, inner_width: 512, layers: 1}
acoustic_codec:
  kind: rvq_vocos
  levels: 8
  codes: 256
  code_width: 8
  encoder_width: 4
  strides: [3, 4, 5, 8]
  latent_width: 128
  backbone: {width: 128, inner_width: 384, layers: 4}
  fft_size: 960
