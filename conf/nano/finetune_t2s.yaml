model_conf: {crop_frames: 150, unconditional_chance: 0.08, jitter_frames: 0.5}

optim: adamw
optim_conf: {lr: 1.0e-4, weight_decay: 0.0}
scheduler: warmuplr
scheduler_conf: {warmup_steps: 50}
grad_clip: 1.0

max_epoch: 8
num_iters_per_epoch: 50
batch_type: unsorted
batch_size: 10
num_workers: 0
