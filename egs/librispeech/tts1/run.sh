#!/usr/bin/env bash
. "$(dirname "$0")/db.sh"

about="Trains on LibriSpeech, and scores the LibriSpeech-PC pairs of test-clean.
To decode with a model that exists: --skip_train true --pretrained MODEL"
new_conf=base
defaults=(corpus="$LIBRISPEECH" test_sets=librispeech_pc protocol=f5-tts)
recipe_options='train_parts|train-clean-100 train-clean-360 train-other-500|
dev_part|dev-clean|
pairs||a copy of the list of pairs; by default it is downloaded'

. "$(dirname "$0")/../../TEMPLATE/tts1/tts.sh"
