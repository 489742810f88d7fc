#!/usr/bin/env bash
# The stages that every recipe shares. A recipe's run.sh sets its own defaults, options and
# about, and then sources this. All output goes under the working folder.
set -euo pipefail

recipe=$(cd "$(dirname "$0")" && pwd)
. "$recipe/path.sh"
. "$recipe/cmd.sh"
. "$root/egs/TEMPLATE/tts1/options.sh"

stages=(python -m maskgct_plugin.espnet.stages)
bin() { "${stages[@]}" "$@"; }
# job LAUNCHER [OPTION ...] [JOB=1:N] LOG -- COMMAND [ARGUMENT ...]: a command of ours, by cmd.sh
job() {
    local launcher=("$1")
    shift
    while [ "$1" != -- ]; do launcher+=("$1") && shift; done
    "${launcher[@]}" "${stages[@]}" "${@:2}"
}
has() { [[ " $1 " == *" $2 "* ]]; }
# The status 3 says that some items failed, which must not end a job.
despite_failed_items=(sh -c '"$@" || [ $? -eq 3 ]' sh)

. "$root/egs/TEMPLATE/tts1/stages.sh"

# train STAGE PART FOLDER TABLES CONFIG MORE_ARGS [OPTION ...]
train() {
    local number=$1 part=$2 out=$3 tables=$4 config=$5 more options=("${@:7}")
    read -ra more <<<"$train_args $6"
    options+=(--inference_model "$inference_model" ${more[@]+"${more[@]}"})
    begins "$number" "train $part" "$out/.done" "$config" "$tables/tables.json" "${options[@]}" \
        "model:$pretrained" -- "$out/$part.safetensors" || return 0
    [ ! -f "$out/checkpoint.pth" ] ||
        echo "It resumes from $out/checkpoint.pth. To train anew, choose another --tag"
    [ -f "$config" ] || fail "$conf has no config for $part"
    if [ "$ngpu" -gt 1 ] || [ "$num_nodes" -gt 1 ]; then
        options+=(--multiprocessing_distributed true)
    fi
    if [ "$num_nodes" -gt 1 ]; then
        rm -f "$out/.meeting"
        options+=(--dist_launcher slurm --dist_init_method "file://$(cd "$out" && pwd)/.meeting")
    fi
    echo "The log is $out/train.log"
    # Or glibc would map each large tensor afresh, page by page, which halves a CPU's speed, and
    # batches of changing size would leave a GPU's memory in fragments.
    MALLOC_MMAP_THRESHOLD_=$((1 << 30)) MALLOC_TRIM_THRESHOLD_=$((1 << 30)) \
        PYTORCH_CUDA_ALLOC_CONF=${PYTORCH_CUDA_ALLOC_CONF:-expandable_segments:True} \
        cuda_cmd --gpu "$ngpu" --num_nodes "$num_nodes" "$out/train.log" \
        python -m maskgct_plugin.espnet.bin.train "$part" \
        --tables "$tables" --config "$config" --output_dir "$out" --codecs "$dumpdir/codecs" \
        --resume true --ngpu "$ngpu" "${options[@]}"
    finished
}

# aside COMMAND ...: with --side_by_side it runs in the background, until `together`.
aside() {
    if [ "$side_by_side" = true ]; then "$@" & running+=($!); else "$@"; fi
}
together() {
    local process status=0
    for process in ${running[@]+"${running[@]}"}; do wait "$process" || status=$?; done
    running=()
    return $status
}
running=()
[ -n "$side_by_side" ] || side_by_side=$([ "$cmd_backend" = slurm ] && echo true || echo false)
# Background jobs ignore Ctrl-C.
[ "$side_by_side" = false ] || trap 'trap - INT; kill -TERM 0' INT

# Settle what is trained, and with which configs.
exp=${tts_exp:-$expdir/$tag}
text=$exp/text model=$exp/export done=$dumpdir/done
from=() action=train possible="s2a_0 s2a_1 student t2s duration" asked=$parts
if [ "$skip_train" = true ]; then
    # A recipe's own default for --pretrained is only where fine-tuning would start.
    [[ $named == *" pretrained "* || -n $download_model || ! -d $model ]] || pretrained=
    [[ -n $pretrained || -d $model ]] || fail "--skip_train true needs --pretrained, or $model"
    model=${pretrained:-$model}
elif [ -n "$pretrained" ]; then
    description=$(bin describe --model "$pretrained")
    from=(--pretrained "$pretrained") action=finetune possible=${description#* }
    # The configs that go with each built-in acoustic codec.
    case ${conf:+given}${description%% *} in
        rvq_vocos) conf=large ;;
        source_filter) conf=nano ;;
        given*) ;;
        *) fail "$pretrained has a codec of its own: give its configs as --conf" ;;
    esac
fi
conf=${conf:-$new_conf}
[ -d "$conf" ] || conf=$root/conf/$conf
[ -d "$conf" ] || fail "--conf must be nano, base, large or a folder"
parent=$conf
[ ! -f "$conf/inherits" ] || parent=$root/conf/$(tr -d '[:space:]' <"$conf/inherits")
[ -d "$parent" ] || fail "$conf/inherits must name a folder of $root/conf"
# in_conf NAME ...: the first of these files that the folder has, or else the one that it inherits.
in_conf() {
    local folder name
    for folder in "$conf" "$parent"; do
        for name; do [ ! -f "$folder/$name" ] || { echo "$folder/$name" && return; }; done
    done
}
config_of() {
    if [ "$1" = t2s ] && [ -n "$train_config" ]; then echo "$train_config"; return; fi
    in_conf "${action}_$1.yaml" "$action.yaml"
}
parts=
for part in s2a_0 s2a_1 student t2s duration; do
    if has "$possible" $part && [ -f "$(config_of $part)" ]; then parts+=" $part"; fi
done
for part in $asked; do has "$parts" "$part" || fail "--parts may name only$parts, not $part"; done
[ -z "$train_config" ] || [ -f "$train_config" ] || fail "$train_config does not exist"
parts=${asked:-$parts}
codecs_config=${codecs_config:-$(in_conf codecs.yaml)}
[ -n "$pretrained$codecs_config" ] || fail "$conf has no codecs.yaml"
[ -n "$pretrained" ] || inference_config=${inference_config:-$(in_conf decode.yaml)}
dump=(--dump "$dumpdir") one_gpu=$((ngpu > 0)) device=cpu
[ "$ngpu" -eq 0 ] || device=cuda
# Convolutions keep a plan for each length they meet: gigabytes, unless that is bounded.
export ONEDNN_PRIMITIVE_CACHE_CAPACITY=${ONEDNN_PRIMITIVE_CACHE_CAPACITY:-256} LRU_CACHE_CAPACITY=1

# A peer that cannot start is named now, and not after the training.
peer_names=()
if [ -n "$peers" ] && [ "$stop_stage" -ge 15 ]; then
    probed=$(maskgct-eval probe "$peers" 2>&1) || [ $? -eq 3 ] || fail "${probed#*: error: }"
    while IFS= read -r line; do
        [[ $line != *": cannot run: "* ]] || echo "warning: the peer $line" >&2
        [[ $line != *": cannot run: "* && $line != *": found" ]] || peer_names+=("${line%%: *}")
    done <<<"$probed"
fi

# local/data.sh finds these, and the recipe's own options, in its environment.
for_data=("corpus=$corpus" "datadir=$datadir" "skip_train=$skip_train")
while IFS='|' read -r name _; do
    [ -z "$name" ] || for_data+=("$name=${!name}")
done <<<"$recipe_options"
read -ra more <<<"$local_data_opts"
if [ "$skip_data_prep" = false ] && begins 1 "prepare the data" "$datadir/.done" "${for_data[@]}" \
    "${pairs:-}" "corpus:$corpus" "$recipe/local/data.sh" "$local_data_opts"; then
    env "${for_data[@]}" bash "$recipe/local/data.sh" ${more[@]+"${more[@]}"}
    finished
fi

if [ "$skip_train" = false ]; then
    . "$root/egs/TEMPLATE/tts1/training.sh"
fi

[ "$skip_eval" = false ] || test_sets=
. "$root/egs/TEMPLATE/tts1/decoding.sh"

if [ "$skip_train$skip_packing" = falsefalse ] &&
    begins 14 "pack for Text2Speech" "$exp/pack.done" "model:$model" -- "$exp/$tag.zip"; then
    (
        cd "$exp"
        python -m maskgct_plugin.espnet.bin.export_espnet export espnet
        python -m espnet2.bin.pack tts --train_config espnet/config.yaml \
            --model_file espnet/model.pth --option espnet/bytes.model --outpath "$tag.zip" >/dev/null
        rm -r espnet
    )
    echo "Wrote $exp/$tag.zip"
    finished
fi

. "$root/egs/TEMPLATE/tts1/scoring.sh"
