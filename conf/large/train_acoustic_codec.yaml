crop_frames: 50

optim: adamw
optim_conf: &adamw {lr: 1.0e-4, betas: [0.8, 0.99]}
optim2: adamw
optim2_conf: *adamw
scheduler: exponentiallr
scheduler_conf: &decay {gamma: 0.97}  # at each epoch
scheduler2: exponentiallr
scheduler2_conf: *decay
grad_clip: 1000.0

max_epoch: 80
num_iters_per_epoch: 10000
batch_type: unsorted
batch_size: 64
batch_per_gpu: {24: 12, 80: 52}  # by its gigabytes
num_workers: 2
best_model_criterion: [[valid, loss, min], [valid, mel, min]]
