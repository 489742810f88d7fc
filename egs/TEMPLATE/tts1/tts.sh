#!/usr/bin/env bash
# The stages that every recipe shares. A recipe's run.sh calls this from its own folder.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../../.." && pwd)

stage=1
stop_stage=8
nj=2
ngpu=0
corpus=
dev_speakers=
formant_shifts=1
codecs_config=
t2s_config=
s2a_config=
inference_config=
t2s_args=
s2a_args=
inference_model=latest.pth
export_dtype=float32
datadir=data
dumpdir=dump
expdir=exp

usage() {
    cat <<END
Usage: ./run.sh --corpus DIR [--option value ...]

Stages (a stopped run goes on from --stage N; stages 2, 6 and 7 resume where they were):
  1  Prepare the data directories train and dev
  2  Dump speech features and source-filter tracks
  3  Fit the semantic and acoustic codecs
  4  Dump tokens
  5  Time the phones; write the token list
  6  Train T2S
  7  Train S2A
  8  Export a checkpoint to $expdir/export

Options, with their values now:
  --stage $stage  --stop_stage $stop_stage
  --corpus '$corpus'    the folder of speakers, such as LibriSpeech/train-clean-5
  --dev_speakers '$dev_speakers'    held out of training
  --formant_shifts '$formant_shifts'    S2A trains on a copy of each voice at each shift
  --nj $nj    parallel jobs in stage 2
  --ngpu $ngpu    for stages 6 and 7
  --codecs_config $codecs_config
  --t2s_config $t2s_config
  --s2a_config $s2a_config
  --inference_config $inference_config
  --t2s_args '$t2s_args'  --s2a_args '$s2a_args'    more options for ESPnet's trainer
  --inference_model $inference_model  --export_dtype $export_dtype
  --datadir $datadir  --dumpdir $dumpdir  --expdir $expdir
END
}

fail() { echo "error: $*" >&2; exit 1; }

options=" stage stop_stage nj ngpu corpus dev_speakers formant_shifts codecs_config t2s_config
 s2a_config inference_config t2s_args s2a_args inference_model export_dtype datadir dumpdir expdir "
while [ $# -gt 0 ]; do
    case $1 in -h | --help) usage; exit 0 ;; esac
    name=${1#--}
    name=${name//-/_}
    [[ $1 == --* && $options =~ [[:space:]]"$name"[[:space:]] ]] || fail "unknown option $1; see --help"
    [ $# -gt 1 ] || fail "$1 needs a value"
    printf -v "$name" %s "$2"
    shift 2
done
for name in stage stop_stage nj ngpu; do
    [[ ${!name} =~ ^[0-9]+$ ]] || fail "--$name must be a whole number, not '${!name}'"
done
[ "$nj" -gt 0 ] || fail "--nj must be at least 1"
read -ra shifts <<<"$formant_shifts"

if [ -x "$root/.venv/bin/python" ]; then PATH=$root/.venv/bin:$PATH; fi
bin() { python -m "maskgct_plugin.espnet.bin.$1" "${@:2}"; }
folders=(--data "$datadir" --dump "$dumpdir")

begins() {
    [ "$stage" -le "$1" ] && [ "$1" -le "$stop_stage" ] && echo "$(date '+%F %T') Stage $1: $2"
}

# train MODEL CONFIG EXTRA_ARGS STREAM,TYPE ... [OPTION ...]
train() {
    local model=$1 config=$2 out=$expdir/$1 extra args=() item
    read -ra extra <<<"$3"
    for item in "${@:4}"; do
        if [[ $item == --* ]]; then
            args+=("$item")
        else
            args+=(--train_data_path_and_name_and_type "$dumpdir/train/$model/${item%,*},$item")
            args+=(--valid_data_path_and_name_and_type "$dumpdir/dev/$model/${item%,*},$item")
        fi
    done
    mkdir -p "$out"
    echo "The log is $out/train.log"
    bin "${model}_train" --config "$config" --output_dir "$out" --resume true --ngpu "$ngpu" \
        --codebooks "$expdir/codecs" "${args[@]}" \
        --train_shape_file "$dumpdir/train/$model/shape" \
        --valid_shape_file "$dumpdir/dev/$model/shape" \
        ${extra[@]+"${extra[@]}"} >>"$out/train.log" 2>&1 ||
        fail "training stopped: $(tail -n 1 "$out/train.log")"
}

if begins 1 "prepare the data"; then
    [ -n "$corpus" ] || fail "give --corpus, the folder train-clean-5 from https://www.openslr.org/31"
    read -ra speakers <<<"$dev_speakers"
    bin prepare_librispeech "$corpus" "$datadir" --dev_speakers "${speakers[@]}"
fi

if begins 2 "dump features"; then
    pids=()
    for job in $(seq "$nj"); do
        # Convolutions keep a plan for each length they meet: gigabytes, unless it is bounded.
        OMP_NUM_THREADS=1 ONEDNN_PRIMITIVE_CACHE_CAPACITY=8 LRU_CACHE_CAPACITY=1 \
            bin dump_features --config "$codecs_config" "${folders[@]}" --job "$job" --nj "$nj" &
        pids+=($!)
    done
    failed=0
    for pid in "${pids[@]}"; do wait "$pid" || failed=$((failed + 1)); done
    [ "$failed" -eq 0 ] || fail "$failed of $nj jobs failed"
fi

if begins 3 "fit the codecs"; then
    bin fit_codecs --config "$codecs_config" "${folders[@]}" --out "$expdir/codecs" \
        --formant_shifts "${shifts[@]}"
fi

if begins 4 "dump tokens"; then
    bin dump_tokens --config "$codecs_config" "${folders[@]}" --codecs "$expdir/codecs" \
        --formant_shifts "${shifts[@]}"
fi

if begins 5 "time the phones"; then
    bin align_phones "${folders[@]}" --out "$expdir/text"
fi

if begins 6 "train T2S"; then
    train t2s "$t2s_config" "$t2s_args" phones,text_int phone_frames,text_float semantic,npy \
        --token_list="$expdir/text/tokens.txt"
fi

if begins 7 "train S2A"; then
    train s2a "$s2a_config" "$s2a_args" semantic,npy acoustic,npy
fi

if begins 8 "export"; then
    bin export --codecs_config "$codecs_config" --inference_config "$inference_config" \
        --codecs "$expdir/codecs" --timing "$expdir/text/timing.json" \
        --t2s "$expdir/t2s/$inference_model" --s2a "$expdir/s2a/$inference_model" \
        --dtype "$export_dtype" --out "$expdir/export"
    echo "Speak with it: maskgct synthesize --model $(cd "$expdir/export" && pwd) ..."
fi
