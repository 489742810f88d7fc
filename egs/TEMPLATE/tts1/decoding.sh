# Stage 13: each test set, with each seed. Sourced by tts.sh.

case $gpu_inference in
    true) one_gpu=1 device=cuda ;;
    false) one_gpu=0 device=cpu ;;
esac

list_of() { if [ -f "$datadir/$1/meta.lst" ]; then echo "$datadir/$1/meta.lst"; else echo "$datadir/$1"; fi; }
language_of() {
    cat "$datadir/$1/language" 2>/dev/null ||
        awk 'NF > 1 { sub(/\r/, ""); print tolower($2); exit }' "$datadir/$1/utt2lang" 2>/dev/null || echo en
}
# decoded_by SET: the fingerprints of the model, the list and the code that decode it now.
decoded_by() { bin fingerprint 13 "list:$(list_of "$1")" "model:$model" "$(language_of "$1")"; }

read -ra more <<<"$inference_args"
sampling=(--preset "$preset" --precision "$precision") suffix=
for setting in $set; do suffix+=_$setting sampling+=(--set "$setting"); done
[ "$lengths" = estimated ] || suffix+=_true_lengths sampling+=(--true-lengths)
[ "$precision" = auto ] || suffix+=_$precision
for word in ${more[@]+"${more[@]}"}; do
    sampling+=("$word") word=${word#--} && suffix+=_${word//[^[:alnum:].=-]/_}
done

# folder_of SEED SET
folder_of() {
    if [ -z "$inference_tag" ]; then
        echo "$exp/decode_${preset}_seed$1$suffix/$2"
    else
        echo "$exp/$inference_tag$([ "$1" = "${seed// /}" ] || echo "_seed$1")/$2"
    fi
}

# decode SEED SET
decode() {
    local list out total failed number
    list=$(list_of "$2") out=$(folder_of "$@")
    begins 13 "decode $2" "$out/.done" "list:$list" "model:$model" "$(language_of "$2")" $device \
        "${sampling[@]}" "$1" -- "folder:$out/wav" || return 0
    [[ -f $list || -f $list/text ]] || fail "$list has neither a text nor a meta.lst"
    if [ ! -s "$list" ]; then
        echo "$list is empty: no clip has a prompt that fits beside it"
        return
    fi
    rm -f "$out/.decoded"
    forget "$out"/wav/.maskgct/receipts/*
    [ "$skip_train" = false ] || maskgct download --model "$model" >/dev/null
    decode_cmd --gpu $one_gpu "JOB=1:$inference_nj" "$out/log/decode.JOB.log" \
        "${despite_failed_items[@]}" maskgct batch "$list" --out-dir "$out/wav" --model "$model" \
        --seed "$1" --device $device --language "$(language_of "$2")" --job "JOB/$inference_nj" \
        --skip-existing "${sampling[@]}"
    decoded_by "$2" >"$out/.decoded"
    echo "$1 ${sampling[*]}" >"$out/.sampling"
    for number in $(seq "$inference_nj"); do grep '^Wrote' "$out/log/decode.$number.log" | tail -n 1; done
    bin describe --list "$list" >"$out/.ids"
    while read -r id; do [ -f "$out/wav/$id.wav" ] || echo "$id"; done <"$out/.ids" >"$out/failed.txt"
    failed=$(grep -c '' "$out/failed.txt" || true) total=$(grep -c '' "$out/.ids")
    [ "$failed" -lt "$total" ] || fail "$(grep -hm 1 ': failed: ' "$out/log/decode.1.log" | cut -d ' ' -f 3-)"
    echo "$((total - failed)) of $total items are in $out/wav"
    if [ "$failed" -eq 0 ]; then finished; else echo "See $out/failed.txt and $out/log"; fi
}

for name in $test_sets; do
    for one_seed in $seed; do decode "$one_seed" "$name"; done
done
