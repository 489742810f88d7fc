#!/usr/bin/env bash
# Trains nano on Mini LibriSpeech. Run it from this folder; --help lists the stages.
set -euo pipefail

recipe=$(dirname "$0")
conf=$recipe/../../../conf/nano

exec "$recipe/../../TEMPLATE/tts1/tts.sh" \
    --dev_speakers "32 1737 1867 7312" \
    --formant_shifts "1 0.93 1.07" \
    --codecs_config "$conf/codecs.yaml" \
    --t2s_config "$conf/train_t2s.yaml" \
    --s2a_config "$conf/train_s2a.yaml" \
    --inference_config "$conf/decode.yaml" \
    --export_dtype float16 \
    "$@"
