#!/usr/bin/env bash
# Stage 1: a folder of clips, or a data directory, becomes train and dev.
# run.sh gives it corpus, datadir, skip_train and the recipe's own options as variables.
set -euo pipefail

python -m maskgct_plugin.espnet.stages prepare_custom "$corpus" "$datadir" --language "$language" "$@"
