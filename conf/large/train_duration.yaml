network_conf:
  transformer: {width: 768, layers: 12, heads: 12}
  guidance: 1.0

optim: adamw
optim_conf: {lr: 1.0e-4}
scheduler: warmuplr
scheduler_conf: {warmup_steps: 32000}
grad_clip: 1.0

max_epoch: 20
num_iters_per_epoch: 10000
batch_type: length
batch_bins: 80000  # frames of one update, over all GPUs
batch_per_gpu: {24: 60000, 80: 240000}  # by its gigabytes
num_workers: 2
