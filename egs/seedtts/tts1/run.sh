#!/usr/bin/env bash
. "$(dirname "$0")/db.sh"

about="Prepares the SeedTTS test sets en, zh and hard, and decodes and scores --pretrained.
It trains nothing, so only stages 1, 13 and 15 run."
new_conf=large
defaults=(corpus="$SEEDTTS" pretrained=amphion/MaskGCT skip_train=true test_sets=en)
recipe_options=

. "$(dirname "$0")/../../TEMPLATE/tts1/tts.sh"
