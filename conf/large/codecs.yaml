# The published codecs' sizes.
speech_encoder: {name: facebook/w2v-bert-2.0, layer: 17}
semantic_codec:
  kind: vq_vae
  feature_width: 1024
  codes: 8192
  code_width: 8
  backbone: {width: 384, inner_width: 2048, layers: 12}
acoustic_codec:
  kind: rvq_vocos
  levels: 12
  codes: 1024
  code_width: 8
  encoder_width: 96
  strides: [3, 4, 5, 8]
  latent_width: 256
  backbone: {width: 512, inner_width: 4096, layers: 30}
  fft_size: 1920
