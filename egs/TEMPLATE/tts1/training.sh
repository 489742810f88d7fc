# Stages 2 to 12, from data directories to a checkpoint. Sourced by tts.sh.

# Runs may share a dump, while none of them writes to it.
mkdir -p "$dumpdir"
exec 8>>"$dumpdir/.lock"
lock 8 SH "$dumpdir"

sets=(--train "$datadir/$train_set" --dev "$datadir/$valid_set" --shard_size "$shard_size")
if begins 2 "divide into shards" "$done/shards" "${sets[@]}" \
    "scp:$datadir"/{"$train_set","$valid_set"}/{wav.scp,tars} \
    "$datadir"/{"$train_set","$valid_set"}/{text,segments,utt2spk,spk2utt,utt2lang,phones,filters.json} \
    -- "$dumpdir/dump.json"; then
    bin make_shards "${dump[@]}" "${sets[@]}"
    finished
fi
shards=("$(key_of "$done/shards")" "$dumpdir"/*/*/source.json)
codecs=("$dumpdir"/codecs/{codecs.json,{standardizer,semantic_codec,acoustic_codec}.safetensors})

# dump_step STEP [OPTION ...]: its jobs, and then its tables.
dump_step() {
    forget "$dumpdir"/*/*/"$1.done"
    job train_cmd --gpu $one_gpu "JOB=1:$nj" "$dumpdir/log/$1.JOB.log" -- "dump_$1" \
        "${dump[@]}" "${@:2}" --job "JOB/$nj" --device $device
    bin make_tables "$1" "${dump[@]}" "${@:2}"
}

# train_codec STAGE PART
train_codec() {
    local more=${2}_args out=$expdir/codecs/$2
    train "$1" "$2" "$out" "$dumpdir/tables/$2" "$(config_of "$2")" "${!more}"
    if begins "$1" "take the trained $2" "$done/trained_$2" "$out/$2.safetensors" \
        -- "$dumpdir/codecs/$2.safetensors"; then
        bin take_codec "$2" "$out" "${dump[@]}"
        finished
    fi
}

if [ -n "$pretrained" ]; then
    if begins 3 "take the codecs of $pretrained" "$done/codecs" "$pretrained" "model:$pretrained" \
        -- "${codecs[@]}"; then
        bin choose_codecs "${dump[@]}" "${from[@]}"
        finished
    fi
else
    some=(--codec_shards "$codec_shards") features=$dumpdir/tables/semantic_codec/tables.json
    if begins 3 "dump features" "$done/codecs" "${shards[@]}" "$codecs_config" "${some[@]}" \
        -- "$features"; then
        bin choose_codecs "${dump[@]}" --config "$codecs_config"
        dump_step features "${some[@]}"
        finished
    fi
    number=4 fitted=("${codecs[1]}") learned=
    [ ! -f "${codecs[0]}" ] || learned=$(bin describe --codecs "${codecs[0]}")
    for part in semantic_codec acoustic_codec; do
        weights=$dumpdir/codecs/$part.safetensors
        has "$learned" $part || fitted+=("$weights")
        if begins $number "fit the $part" "$done/$part" "$features" -- "${fitted[@]}"; then
            job train_cmd "$dumpdir/log/$part.log" -- fit_codec $part "${dump[@]}" "${some[@]}"
            finished
        fi
        ! has "$learned" $part || aside train_codec $number $part
        number=5 fitted=("${codecs[1]}")
    done
    together
fi

if begins 6 "dump tokens" "$done/tokens" "${shards[@]}" "${codecs[@]}" \
    -- "$dumpdir/tables/s2a/tables.json"; then
    dump_step tokens
    finished
fi
dumped=("$dumpdir"/*/*/tokens.done) s2a_tables=$dumpdir/tables/s2a
if [ "$perturb_timbre" = true ]; then
    s2a_tables+=_perturbed
    if begins 6 "dump tokens of perturbed speech" "$done/perturbed" "${dumped[@]}" \
        -- "$s2a_tables/tables.json"; then
        dump_step perturbed
        finished
    fi
fi
lock 8 SH "$dumpdir"

tokens=(--nbpe "$nbpe" ${token_type:+--token_type "$token_type"} ${from[@]+"${from[@]}"})
if begins 7 "list the tokens" "$text/vocabulary.done" "${dumped[@]}" "${tokens[@]}" \
    "model:$pretrained" -- "$text/vocabulary.json"; then
    bin make_vocabulary "${dump[@]}" --text "$text" "${tokens[@]}"
    finished
fi

align=
if has "$possible" duration && [ -f "$(config_of duration)" ]; then align=--align; fi
if begins 8 "tokenize and align the text" "$text/text.done" "${dumped[@]}" "$text/vocabulary.json" \
    "model:$pretrained" "$align" -- "$text/tables/t2s/tables.json"; then
    forget "$text"/*/*/text.done
    if [ -n "$align" ]; then
        job train_cmd "$text/log/aligner.log" -- fit_aligner "${dump[@]}" --text "$text" \
            ${from[@]+"${from[@]}"}
    fi
    job train_cmd "JOB=1:$nj" "$text/log/text.JOB.log" -- dump_text "${dump[@]}" --text "$text" \
        --job "JOB/$nj" $align
    bin make_tables text "${dump[@]}" --text "$text"
    finished
fi

start=(--lora_rank "$lora_rank" ${from[@]+"${from[@]}"}) trained=()
for part in s2a_0 s2a_1 student t2s duration; do
    [ ! -L "$exp/$part" ] || rm "$exp/$part"
    if [[ -n $s2a_tag && $part == s* ]]; then
        [[ -d $expdir/$s2a_tag/$part || $part = s2a_0 ]] || continue
        [ -f "$expdir/$s2a_tag/$part/trained.json" ] || fail "$expdir/$s2a_tag has no trained $part"
        [ ! -e "$exp/$part" ] || fail "$exp has an S2A of its own: choose another --tag"
        mkdir -p "$exp" && ln -s "$(cd "$expdir/$s2a_tag/$part" && pwd)" "$exp/$part"
        has "$parts" $part || parts+=" $part"
    elif has "$parts" $part; then
        more=${part%_[01]}_args options=("${start[@]}")
        case $part in
            s2a_*) number=9 tables=$s2a_tables ;;
            student) number=9 tables=$dumpdir/tables/s2a ;;
            t2s) number=10 ;;
            duration) number=11 ;;
        esac
        [ $number = 9 ] || tables=$text/tables/$part options+=(--vocabulary "$text/vocabulary.json")
        aside train $number $part "$exp/$part" "$tables" "$(config_of $part)" "${!more}" "${options[@]}"
    else
        continue
    fi
    trained+=("$exp/$part"/{"$part.safetensors",trained.json})
done
together

options=(--dtype "$export_dtype" ${inference_config:+--inference_config "$inference_config"})
if begins 12 "export" "$exp/export.done" "${trained[@]}" "${codecs[@]}" "${options[@]}" \
    "$text"/{vocabulary.json,aligner.safetensors} "model:$pretrained" -- "folder:$model"; then
    read -ra names <<<"$parts"
    bin export "${dump[@]}" --exp "$exp" --parts "${names[@]}" --out "$model" "${options[@]}" \
        ${from[@]+"${from[@]}"}
    if has "$parts" duration; then
        bin compare_lengths "${dump[@]}" --text "$text" --model "$model" | tee "$exp/lengths.md"
    fi
    echo "Speak with it: maskgct synthesize --model $(cd "$model" && pwd) ..."
    finished
fi
