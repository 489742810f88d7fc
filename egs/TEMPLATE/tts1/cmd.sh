# Where jobs run: local or slurm. Each command takes the arguments of Kaldi's run.pl.
cmd_backend=${cmd_backend:-local}

launch() { python -m maskgct_plugin.espnet.bin.launch --backend "$cmd_backend" "$@"; }

# Add what your cluster asks for, such as --partition, --account or --time.
train_cmd() { launch --sbatch_options="${slurm_options:---cpus-per-task=2 --mem=16G}" "$@"; }
decode_cmd() { launch --sbatch_options="${slurm_options:---cpus-per-task=2 --mem=16G}" "$@"; }
cuda_cmd() { launch --sbatch_options="${slurm_options:---cpus-per-task=16 --mem=128G}" "$@"; }
