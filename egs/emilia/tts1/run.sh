#!/usr/bin/env bash
. "$(dirname "$0")/db.sh"

about="Trains the published size on Emilia, read from its tar shards.
With --pretrained amphion/MaskGCT it keeps the published codecs, and fine-tunes."
new_conf=large
defaults=(corpus="$EMILIA" test_sets=dev codec_shards=16 ngpu=8 nj=32 protocol=normalized)
recipe_options='languages|EN|folders of the corpus
subsets|Emilia|or Emilia-YODAS, or both
min_dnsmos|0|leave out utterances below this DNSMOS
filter_text|true|leave out transcripts that are in the wrong script, or that loop'

. "$(dirname "$0")/../../TEMPLATE/tts1/tts.sh"
