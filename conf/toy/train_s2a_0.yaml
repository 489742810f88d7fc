network_conf:
  transformer: {width: 32, layers: 2, heads: 2}
  levels: 1

optim: adamw
optim_conf: {lr: 3.0e-3}
scheduler: warmuplr
scheduler_conf: {warmup_steps: 10}

max_epoch: 2
num_iters_per_epoch: 10
batch_type: unsorted
batch_size: 2
num_workers: 0
num_att_plot: 1
