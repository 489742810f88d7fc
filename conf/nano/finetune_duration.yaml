model_conf: {crop_phones: 128}

optim: adamw
optim_conf: {lr: 2.0e-4, weight_decay: 0.0}
scheduler: warmuplr
scheduler_conf: {warmup_steps: 50}
grad_clip: 1.0

max_epoch: 5
num_iters_per_epoch: 50
batch_type: unsorted
batch_size: 10
num_workers: 0
