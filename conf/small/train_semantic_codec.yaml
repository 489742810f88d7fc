crop_frames: 100
model_conf: {starts_framewise: true, revive_after: 20, commitment_weight: 2.0}

optim: muon
optim_conf: {lr: 5.0e-4}
scheduler: piecewiselinearwarmuplr
scheduler_conf:
  warmup_steps_list: [0, 50, 200, 800]
  warmup_lr_list: [0.0, 5.0e-4, 5.0e-4, 5.0e-6]

max_epoch: 2
num_iters_per_epoch: 400
batch_type: unsorted
batch_size: 8
num_workers: 0
log_interval: 100
