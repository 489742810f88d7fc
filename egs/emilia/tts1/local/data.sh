#!/usr/bin/env bash
# Stage 1: Emilia's tar shards are listed as train and dev.
# run.sh gives it corpus, datadir, skip_train and the recipe's own options as variables.
set -euo pipefail

read -ra languages <<<"$languages"
read -ra subsets <<<"$subsets"
python -m maskgct_plugin.espnet.stages prepare_emilia "$corpus" "$datadir" \
    --languages "${languages[@]}" --subsets "${subsets[@]}" \
    --min_dnsmos "$min_dnsmos" --filter_text "$filter_text" "$@"
