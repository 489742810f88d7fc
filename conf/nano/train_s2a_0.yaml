network_conf:
  transformer: {width: 160, layers: 4, heads: 5, rotary_base: 200, reaches: [1.5, 3, 6, 16, 0]}
# Level 0 is the pitch. Words depend most on levels 1 and 2, the coarse envelope.
model_conf: {crop_frames: 200, level_weights: [3, 6, 4, 3, 2, 2]}

optim: muon
optim_conf: {lr: 1.3e-3, matrix_gain: 3}
scheduler: piecewiselinearwarmuplr
scheduler_conf:
  warmup_steps_list: [0, 100, 1200, 3500]
  warmup_lr_list: [0.0, 1.3e-3, 1.3e-3, 2.0e-5]
grad_clip: 1.0

max_epoch: 7
num_iters_per_epoch: 500
batch_type: unsorted
batch_size: 10
num_workers: 0
log_interval: 100
