# The last stage: scores, comparisons, a listening test and RESULTS.md. Sourced by tts.sh.

scorers=(--speaker "$speaker" --device "$device" ${protocol:+--protocol "$protocol"} ${asr:+--asr "$asr"})
[ -z "$metrics" ] || scorers+=(--metrics "$metrics")
read -ra more <<<"$scoring_args"
scorers+=(${more[@]+"${more[@]}"})

# evaluate LOG COMMAND [ARGUMENT ...]: maskgct-eval on the list of this set, by cmd.sh
evaluate() {
    local jobs=()
    [[ $1 != *JOB* ]] || jobs=("JOB=1:$inference_nj")
    decode_cmd --gpu $one_gpu ${jobs[@]+"${jobs[@]}"} "$out/log/$1" "${despite_failed_items[@]}" \
        maskgct-eval "$2" "$list" "${@:3}" --language "$language"
}
score() {
    local again=
    [ "$redo" = false ] || again=--force
    if [ "$inference_nj" -gt 1 ]; then
        evaluate score.JOB.log score "$@" "${scorers[@]}" --job "JOB/$inference_nj" $again
        again=
    fi
    evaluate score.log score "$@" "${scorers[@]}" $again
}

# report SEED SET
report() {
    name=$2 list=$(list_of "$2") out=$(folder_of "$@")
    [ -s "$list" ] || return 0
    # Only `maskgct-eval` knows whether a peer or a user's metric has changed, so then it is asked.
    local always=$peers
    [[ $metrics$scoring_args != *[.=]* ]] || always=true
    begins 15 "score $name" "$out/score.done" "list:$list" "model:$model" "folder:$out/wav" \
        "$(key_of "$out/.decoded")" "${scorers[@]}" "$speaker" "folder:$asr" ${always:+"$(date) $$"} \
        -- "$out/results.json" || return 0
    [ "$(cat "$out/.decoded" 2>/dev/null)" = "$(decoded_by "$name")" ] ||
        fail "$out/wav is not from this model, list and code: run stage 13"
    [ "$(cat "$out/.sampling")" = "$1 ${sampling[*]}" ] ||
        fail "$out/wav was decoded with other options: run stage 13"
    language=$(language_of "$name") results=("$out") outputs=("$out/wav") rated=("folder:$out/wav")
    ours=$(basename "$exp")
    [[ $skip_train = false || -z $pretrained ]] || ours=$(basename "$pretrained")
    rm -f "$out/results.json"
    score "$out/wav" --out "$out" --name "$ours" --lengths "$lengths" --seed "$1"
    if [ -n "$peers" ]; then
        evaluate peers.log run "$peers" --out "$expdir/peers/$name" $([ "$force" = false ] || echo --force)
        for system in "${peer_names[@]}"; do
            system=$expdir/peers/$name/$system
            results+=("$system")
            if compgen -G "$system/not_run/*" >/dev/null; then
                not_run+=" ${system##*/}"
            else
                score "$system" --out "$system"
                outputs+=("$system") rated+=("$system"/seed*/*.wav)
            fi
        done
    fi
    "${despite_failed_items[@]}" maskgct-eval compare "${results[@]}" --out "$out" >/dev/null
    # A test that may have gone out to raters is never replaced.
    listening=$out/listening_$(bin fingerprint 15 "${rated[@]}" | cut -d ' ' -f 1)
    [ -d "$listening/page" ] ||
        maskgct-eval listen build "$list" "${outputs[@]}" --out "$listening" --language "$language"
    echo "Wrote $out/report.html"
    cp "$out/.decoded" "$out/.reported"
    finished
    scored=true
}

scored=false not_run= tabled=()
for set_name in $test_sets; do
    for one_seed in $seed; do
        report "$one_seed" "$set_name"
        [ ! -f "$out/results.json" ] || tabled+=("$out")
    done
    for system in ${peers:+"${peer_names[@]}"}; do
        system=$expdir/peers/$set_name/$system
        compgen -G "$system/not_run/*" >/dev/null || [ ! -f "$system/results.json" ] || tabled+=("$system")
    done
done

if [ $scored = true ]; then
    for report in "$exp"/*/*/RESULTS.md; do
        folder=${report#"$exp/"} && folder=${folder%/*}
        if [ "$(cat "$exp/$folder/.reported" 2>/dev/null)" = "$(decoded_by "${folder#*/}")" ]; then
            printf '# %s\n' "$folder" && tail -n +2 "$report" && echo
        else
            echo "$report is of another model, list or code, and is left out" >&2
        fi
    done >"$exp/.RESULTS.md"
    mv "$exp/.RESULTS.md" "$exp/RESULTS.md"
    maskgct-eval table "${tabled[@]}" --out "$exp" >/dev/null
    echo "Wrote $exp/RESULTS.md, and table.tex with the sets side by side and the seeds pooled"
fi
if [ -n "$not_run" ]; then
    echo "error: these peers did not run, and have no score:$not_run" >&2
    exit 3
fi
