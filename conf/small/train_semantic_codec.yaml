crop_frames: 100

optim: muon
optim_conf: {lr: 2.0e-3}
scheduler: piecewiselinearwarmuplr
scheduler_conf:
  warmup_steps_list: [0, 50, 500, 2000]
  warmup_lr_list: [0.0, 2.0e-3, 2.0e-3, 2.0e-5]

max_epoch: 4
num_iters_per_epoch: 500
batch_type: unsorted
batch_size: 8
num_workers: 0
log_interval: 100
