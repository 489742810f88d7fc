crop_frames: 10
model_conf:
  discriminator_conf:
    fft_sizes: [256]
    periods: [2]
    band_discriminator_params: {sample_rate: 24000, bands: [[0.0, 0.1]]}
    period_discriminator_params: {channels: 2, max_downsample_channels: 8}

optim: adamw
optim_conf: {lr: 3.0e-3}
optim2: adamw
optim2_conf: {lr: 1.0e-3}

max_epoch: 2
num_iters_per_epoch: 5
batch_type: unsorted
batch_size: 2
num_workers: 0
num_att_plot: 1
