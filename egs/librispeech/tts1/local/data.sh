#!/usr/bin/env bash
# Stage 1: LibriSpeech becomes train, dev and librispeech_pc.
# run.sh gives it corpus, datadir, skip_train and the recipe's own options as variables.
set -euo pipefail

python -m maskgct_plugin.espnet.stages prepare_librispeech_pc "$corpus" \
    "$datadir/librispeech_pc" ${pairs:+--pairs "$pairs"}
if [ "$skip_train" = false ]; then
    read -ra parts <<<"$train_parts"
    python -m maskgct_plugin.espnet.stages prepare_librispeech "$corpus" "$datadir" \
        --parts "${parts[@]}" --dev_part "$dev_part" "$@"
fi
