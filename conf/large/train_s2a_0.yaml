network_conf:
  transformer: {width: 1024, layers: 16, heads: 16}
  levels: 1

optim: adamw
optim_conf: {lr: 1.0e-4}
scheduler: warmuplr
scheduler_conf: {warmup_steps: 32000}
grad_clip: 1.0

max_epoch: 70
num_iters_per_epoch: 10000
batch_type: length
batch_bins: 80000  # frames of one update, over all GPUs
batch_per_gpu: {24: 9000, 80: 40000}  # by its gigabytes
num_workers: 2

num_att_plot: 16  # audio samples at each validation
valid_asr: openai/whisper-small
