#!/usr/bin/env bash
. "$(dirname "$0")/db.sh"

about="Trains the published size on Emilia, read from its tar shards.
With --pretrained amphion/MaskGCT it keeps the published codecs, and fine-tunes."
new_conf=large
defaults=(corpus="$EMILIA" test_sets=dev codec_shards=16 ngpu=8 nj=32 protocol=normalized)
recipe_options='languages|EN|folders of the corpus'

prepare_data() {
    read -ra names <<<"$languages"
    bin prepare_emilia "$corpus" "$datadir" --languages "${names[@]}"
}

. "$(dirname "$0")/../../TEMPLATE/tts1/tts.sh"
