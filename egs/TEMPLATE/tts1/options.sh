# The recipes' options: their defaults, --help, and parsing. Sourced by tts.sh.

# name|default|meaning. The `defaults` of run.sh win over these.
shared_options='stage|1|if given, that stage is redone even if it has finished
stop_stage|15|
force|false|true: redo every stage. Training still resumes from its checkpoints
corpus||where the corpus is; see db.sh
local_data_opts||more arguments for local/data.sh
skip_data_prep|false|true: the data directories exist, so skip stage 1
tag|default|names the experiment, exp/TAG
tts_exp||the folder of the experiment, in place of exp/TAG
pretrained||fine-tune this model: nano, a folder or a hub name
skip_train|false|true: only decode, with the pretrained model, or else the export that exists
download_model||decode with this model: short for --skip_train true --pretrained
skip_eval|false|true: skip stages 13 and 15
skip_packing|false|true: skip stage 14
conf||nano, base, large, or a folder like those of conf/
parts||train only these, of s2a_0 s2a_1 student t2s duration
s2a_tag||take S2A and any student from that experiment, in place of training them
perturb_timbre|false|true: train S2A for voice conversion, on speech of perturbed timbre
lora_rank|0|fine-tune by LoRA of this rank; 0 trains all weights
token_type||phn or bpe; by default phn, or what the pretrained model has
nbpe|5000|BPE pieces
ngpu|0|on each node
num_nodes|1|
side_by_side||true: train the networks at the same time; by default so under Slurm
gpu_inference||true or false: decode and score on a GPU; by default so with --ngpu
nj|2|parallel jobs while dumping
inference_nj|1|parallel jobs while decoding
train_set|train|
valid_set|dev|
test_sets||data directories of data/, or folders there that hold a meta.lst
shard_size|1000|utterances
codec_shards|32|the codecs train on this many shards
codecs_config||by default codecs.yaml of --conf
train_config||for T2S; by default that of --conf
inference_config||window and presets; by default decode.yaml of --conf, or those of the pretrained or published model
train_args||more options for every trainer, such as "--max_epoch 5"
semantic_codec_args||and for one of them
acoustic_codec_args||
s2a_args||
student_args||
t2s_args||
duration_args||
inference_model|latest.pth|the weights to export, such as valid.loss.best.pth
export_dtype|float32|or float16
preset|studio|for decoding
set||changes to the preset, such as "t2s.steps=10 s2a.guidance=0"
seed|0|for decoding; several are decoded and scored in turn, such as "0 1 2"
lengths|estimated|or true: those of the real recordings
precision|auto|for decoding: fp32, bf16, fp16, int8 or fp8
inference_args||more options for maskgct batch, such as "--best-of 4"
inference_tag||names the decoding, in place of decode_PRESET_seedN and its options
plugins||Python files that register a mask schedule or a codec, separated by colons
protocol||for scoring; by default that of the list, see maskgct-eval score --help
asr||the ASR model; by default that of the protocol
speaker|wavlm|the speaker model: wavlm for SIM-O, campplus, resemblyzer, weights or none
metrics||further metrics, such as "distillmos,fsd,my_metric.py"; by default distillmos,utmos
scoring_args||more options for maskgct-eval score, such as "--batch-size 32"
peers||a YAML file of other systems to run and compare with, see maskgct-eval run
datadir|data|
dumpdir|dump|
expdir|exp|'

# Options of ESPnet's own tts.sh: names|what to use here.
foreign_options='g2p cleaner lang nlsyms_txt|text is read by the front end of its language: see utt2lang, a phones file, or --token_type
fs audio_format feats_type feats_extract feats_normalize n_fft n_shift win_length fmin fmax n_mels f0min f0max|audio of any rate is read, and becomes tokens: see --codecs_config
vocoder_file|the acoustic codec is the vocoder: see --codecs_config
min_wav_duration max_wav_duration|utterances of 0.3 to 60 s are used: filter the data directory for less
use_spk_embed use_xvector spk_embed_tool spk_embed_tag use_sid use_lid|the voice comes from a prompt: see prompt.scp in docs/training.md
srctexts oov blank sos_eos bpemode|the tokens come from the text of --train_set: see --token_type and --nbpe
tts_task|each network has its own task: see --parts
tts_stats_dir num_splits write_collected_feats|no statistics are collected, and a dump splits itself: see --shard_size
teacher_dumpdir|durations come from an aligner that stage 8 fits: see --parts
skip_upload skip_upload_hf hf_repo|nothing is uploaded: give exp/TAG/export to hf upload
python|set MASKGCT_VENV to the folder of a virtual environment'

fail() { echo "error: $*" >&2; exit 1; }

names=
while IFS='|' read -r name value _; do
    [ -n "$name" ] || continue
    for setting in "${defaults[@]}"; do
        [ "${setting%%=*}" != "$name" ] || value=${setting#*=}
    done
    printf -v "$name" %s "$value"
    names+=" $name "
done <<<"$recipe_options
$shared_options"

show_options() {
    while IFS='|' read -r name _ meaning; do
        [ -z "$name" ] || printf '  %-42s %s\n' "--$name '${!name}'" "$meaning"
    done <<<"$1"
}
own_options() { show_options "$recipe_options"; }

usage() {
    cat <<END
Usage: ./run.sh [--option value ...]

$about

Stages. Run it again to go on: what is finished and current is not redone, and the rest resumes.
   1  Prepare the data
   2  Divide it into shards
   3  Dump features for the codecs, or take the pretrained model's codecs
   4  Train the semantic codec
   5  Train the acoustic codec
   6  Dump tokens
   7  List the tokens: phones or BPE
   8  Tokenize and align the text
   9  Train S2A, and any student of the speech encoder
  10  Train T2S
  11  Train the duration model
  12  Export a checkpoint to ${tts_exp:-$expdir/$tag}/export
  13  Decode the test sets
  14  Pack the model for ESPnet's Text2Speech
  15  Score the test sets, build a listening test, and write RESULTS.md beside the export

Options, with their values now:
END
    own_options
    show_options "$shared_options"
}

named_stage= named=
while [ $# -gt 0 ]; do
    case $1 in
        -h | --help) usage && exit 0 ;;
        --force) [[ ${2:-} =~ ^(true|false)$ ]] || set -- "$1" true "${@:2}" ;;
        --*=*) set -- "${1%%=*}" "${1#*=}" "${@:2}" ;;
    esac
    name=${1#--}
    name=${name//-/_}
    [ "$name" != seeds ] || name=seed
    while IFS='|' read -r foreign advice; do
        [[ " $foreign " != *" $name "* ]] || fail "$1 has no meaning here; $advice"
    done <<<"$foreign_options"
    [[ $1 == --* && $names == *" $name "* ]] || fail "unknown option $1; see --help"
    [ $# -gt 1 ] || fail "$1 needs a value"
    printf -v "$name" %s "$2"
    named+=" $name "
    [ "$name" != stage ] || named_stage=$2
    shift 2
done
for name in stage stop_stage ngpu lora_rank; do
    [[ ${!name} =~ ^[0-9]+$ ]] || fail "--$name must be a whole number, not '${!name}'"
done
for name in nj inference_nj num_nodes nbpe shard_size codec_shards; do
    [[ ${!name} =~ ^[1-9][0-9]*$ ]] || fail "--$name must be a whole number from 1, not '${!name}'"
done
[[ $seed =~ ^\ *[0-9]+(\ +[0-9]+)*\ *$ ]] || fail "--seed must be whole numbers, not '$seed'"
for choice in {skip_{data_prep,train,eval,packing},force,perturb_timbre}" true false" \
    {side_by_side,gpu_inference}" true false" "token_type phn bpe" "lengths estimated true" \
    "precision auto fp32 bf16 fp16 int8 fp8" \
    "export_dtype float32 float16" "preset studio fast paper reference"; do
    name=${choice%% *}
    [[ -z ${!name} && $name =~ ^(token_type|side_by_side|gpu_inference)$ ||
        " ${choice#* } " == *" ${!name} "* ]] ||
        fail "--$name must be one of ${choice#* }, not '${!name}'"
done
[[ $tag =~ ^[[:alnum:]][[:alnum:]._+-]*$ && $tag != codecs ]] || fail "--tag cannot be '$tag'"
[[ -z $inference_tag || $inference_tag =~ ^[[:alnum:]][[:alnum:]._+=-]*$ ]] &&
    [[ ! $inference_tag =~ ^(export|espnet|text|s2a_.|student|t2s|duration)$ ]] ||
    fail "--inference_tag cannot be '$inference_tag'"
[ -z "$download_model" ] || skip_train=true pretrained=$download_model
[ -z "$peers" ] || [ -f "$peers" ] || fail "$peers does not exist"
[ "$lora_rank" -eq 0 ] || [ -n "$pretrained" ] || fail "--lora_rank needs --pretrained"
[[ $dumpdir$expdir$tts_exp != *,* ]] || fail "ESPnet cannot read a folder whose name has a comma"
[ -z "$plugins" ] || export MASKGCT_PLUGINS=$plugins
