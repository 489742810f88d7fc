crop_frames: 32
model_conf:
  discriminator_conf:
    fft_sizes: [1024, 256]
    periods: [2, 3, 5]
    period_discriminator_params: {channels: 8, max_downsample_channels: 128}

optim: adamw
optim_conf: &adamw {lr: 5.0e-4, betas: [0.8, 0.99]}
optim2: adamw
optim2_conf: *adamw
scheduler: exponentiallr
scheduler_conf: &decay {gamma: 0.95}  # at each epoch
scheduler2: exponentiallr
scheduler2_conf: *decay
grad_clip: 1000.0

max_epoch: 50
num_iters_per_epoch: 1000
batch_type: unsorted
batch_size: 16
num_workers: 2
best_model_criterion: [[valid, loss, min], [valid, mel, min]]
