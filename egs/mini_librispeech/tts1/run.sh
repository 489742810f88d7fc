#!/usr/bin/env bash
. "$(dirname "$0")/db.sh"

about="Trains nano on Mini LibriSpeech's train-clean-5 (5.3 hours)."
new_conf=nano
defaults=(
    corpus="$MINI_LIBRISPEECH" tag=nano test_sets=dev shard_size=100
    nbpe=100 export_dtype=float16
    protocol=normalized asr=openai/whisper-small speaker=resemblyzer
)
recipe_options='dev_speakers|32 1737 1867 7312|held out of training'

. "$(dirname "$0")/../../TEMPLATE/tts1/tts.sh"
