# The last stage: scores, comparisons, a listening test and RESULTS.md. Sourced by tts.sh.

judges=(--speaker "$speaker" --device "$device" ${protocol:+--protocol "$protocol"} ${asr:+--asr "$asr"})

# evaluate LOG COMMAND [ARGUMENT ...]: maskgct-eval on the list of this set, by cmd.sh
evaluate() {
    local jobs=()
    [[ $1 != *JOB* ]] || jobs=("JOB=1:$inference_nj")
    decode_cmd --gpu $one_gpu ${jobs[@]+"${jobs[@]}"} "$out/log/$1" "${despite_failed_items[@]}" \
        maskgct-eval "$2" "$list" "${@:3}" --language "$language"
}

score() {
    [ "$inference_nj" -eq 1 ] || evaluate score.JOB.log score "$@" "${judges[@]}" --job "JOB/$inference_nj"
    evaluate score.log score "$@" "${judges[@]}"
}

scored=false
for name in $test_sets; do
    list=$datadir/$name/meta.lst out=$exp/decode_${preset}_seed$seed/$name
    [ -s "$list" ] || continue
    inputs=("$list" "$out/.begun" "$out/failed.txt" "$peers" "${judges[@]}")
    begins 15 "score $name" "$out/score.done" "${inputs[@]}" || continue
    [ -d "$out/wav" ] || fail "$out/wav does not exist: run stage 13"
    language=$(language_of "$name") results=("$out") outputs=("$out/wav") ours=$tag
    [ "$skip_train" = false ] || ours=$(basename "$pretrained")
    score "$out/wav" --out "$out" --name "$ours" --lengths estimated --seed "$seed"
    if [ -n "$peers" ]; then
        evaluate peers.log run "$peers" --out "$expdir/peers/$name"
        for system in "$expdir/peers/$name"/*/system.json; do
            system=$(dirname "$system")
            score "$system" --out "$system"
            results+=("$system") outputs+=("$system")
        done
    fi
    maskgct-eval compare "${results[@]}" --out "$out" >/dev/null
    # A test that may have gone out to raters is never replaced.
    listening=$out/listening_$(cat "$out/.begun" ${peers:+"$peers"} | cksum | cut -d ' ' -f 1)
    [ -d "$listening/page" ] ||
        maskgct-eval listen build "$list" "${outputs[@]}" --out "$listening" --language "$language"
    echo "Wrote $out/report.html"
    finished
    scored=true
done

if [ $scored = true ]; then
    for report in "$exp"/decode_*/*/RESULTS.md; do
        folder=${report#"$exp/"}
        printf '# %s\n' "${folder%/*}" && tail -n +2 "$report" && echo
    done >"$exp/.RESULTS.md"
    mv "$exp/.RESULTS.md" "$exp/RESULTS.md"
    echo "Wrote $exp/RESULTS.md"
fi
