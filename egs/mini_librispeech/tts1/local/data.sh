#!/usr/bin/env bash
# Stage 1: train-clean-5 becomes train and dev.
# run.sh gives it corpus, datadir, skip_train and the recipe's own options as variables.
set -euo pipefail

read -ra speakers <<<"$dev_speakers"
python -m maskgct_plugin.espnet.stages prepare_librispeech "$corpus" "$datadir" \
    --parts train-clean-5 --dev_speakers "${speakers[@]}" "$@"
