crop_frames: 32
model_conf:
  level_dropout: 0.0
  commitment_weight: 0.05
  latent_weight: 100.0
  adversarial_from_epoch: 15
  discriminator_conf:
    fft_sizes: [512]
    periods: [3]
    band_discriminator_params: {sample_rate: 24000, bands: [[0.0, 0.15]]}
    period_discriminator_params: {channels: 4, max_downsample_channels: 64}

optim: muon
optim_conf: {lr: 5.0e-3, matrix_gain: 1.5}
optim2: adamw
optim2_conf: {lr: 3.0e-4, betas: [0.8, 0.99]}
scheduler: piecewiselinearwarmuplr
scheduler_conf:
  warmup_steps_list: [0, 50, 2500, 9000]
  warmup_lr_list: [0.0, 5.0e-3, 5.0e-3, 5.0e-5]
grad_clip: 100.0

max_epoch: 18
num_iters_per_epoch: 500
batch_type: unsorted
batch_size: 10
num_workers: 0
log_interval: 100
best_model_criterion: [[valid, mel, min]]
