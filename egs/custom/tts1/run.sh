#!/usr/bin/env bash

about="Fine-tunes a model on your own clips and transcripts. To train a new one: --pretrained ''"
new_conf=nano
defaults=(
    pretrained=nano test_sets=dev shard_size=100 inference_model=valid.loss.best.pth nbpe=100
    protocol=normalized asr=openai/whisper-small speaker=resemblyzer
)
recipe_options='language|en|of the clips: en, or a code from `espeak-ng --voices`'

. "$(dirname "$0")/../../TEMPLATE/tts1/tts.sh"
