#!/usr/bin/env bash
# Stage 1: SeedTTS's test sets become en, zh and hard.
# run.sh gives it corpus, datadir, skip_train and the recipe's own options as variables.
set -euo pipefail

python -m maskgct_plugin.espnet.stages prepare_seedtts "$corpus" "$datadir" "$@"
