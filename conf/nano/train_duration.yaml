network_conf:
  transformer: {width: 64, layers: 3, heads: 4, rotary_base: 100, reaches: [1, 2, 6, 0]}
  steps: 6
model_conf: {crop_phones: 128}

optim: muon
optim_conf: {lr: 4.0e-3}
scheduler: piecewiselinearwarmuplr
scheduler_conf:
  warmup_steps_list: [0, 100, 800, 2500]
  warmup_lr_list: [0.0, 4.0e-3, 4.0e-3, 5.0e-5]
grad_clip: 1.0

max_epoch: 5
num_iters_per_epoch: 500
batch_type: unsorted
batch_size: 12
num_workers: 0
log_interval: 100
