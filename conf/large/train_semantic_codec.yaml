crop_frames: 150

optim: adamw
optim_conf: {lr: 1.0e-4, betas: [0.8, 0.99]}
scheduler: exponentiallr
scheduler_conf: {gamma: 0.97}  # at each epoch

max_epoch: 50
num_iters_per_epoch: 10000
batch_type: unsorted
batch_size: 128
num_workers: 2
