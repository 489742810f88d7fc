crop_frames: 100

optim: adamw
optim_conf: {lr: 1.0e-3, betas: [0.8, 0.99]}
scheduler: exponentiallr
scheduler_conf: {gamma: 0.85}  # at each epoch

max_epoch: 20
num_iters_per_epoch: 500
batch_type: unsorted
batch_size: 16
num_workers: 2
