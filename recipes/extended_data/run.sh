#!/usr/bin/env bash
# Extended-data verification with kernel alignment over prosodic, articulatory and lexical n-grams: the paper's
# Tables 1 to 4, and the fusion of the features.
#
# Usage: spkver recipe extended_data [options] TASK_DIR EXP_DIR
# shellcheck disable=SC2154
# shellcheck source=recipes/lib/systems.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/../lib/systems.sh"

# A line is `step PHASE LABEL COMMAND`, and runs when a system needs what it writes. For the paper's own systems
# $models is "enroll", and $variant and $norm are empty. lib/systems.sh explains the rest.

# Phase 0 writes the task's lists into $lists, and the speech is detected once, into $speech.
begin_recipe extended_data "$@"
items=(--background "$background" --items "$lists/items")

# Prosody (section 4.2.1): lines fitted to F0 and intensity, quantised into symbols, and their bigrams.
prosody=$dir/prosody$variant
step 1 prosody spkver extract-prosody "${audio[@]}" --speech "$speech" "$data" "ark:$features/prosody.ark"
step 3 "prosody$variant" spkver quantize-prosody --write-model "$prosody/quantizer.mdl" "${items[@]}" \
  "ark:$features/prosody.ark" "ark:$prosody/symbols.ark"
step 3 "prosody$variant" spkver count-ngrams --order 2 --write-model "$prosody/vocabulary.mdl" "${items[@]}" \
  "ark:$prosody/symbols.ark" "ark:$prosody/vectors.ark"

# Articulation (section 4.2.2): each frame's place and degree, and their unigrams.
artic=$dir/artic$variant heard=(--speech "$speech" "$data")
[[ -z $activations ]] || heard=("$activations")
step 1 artic spkver extract-artic "${audio[@]}" "${heard[@]}" "ark:$features/artic.ark"
step 3 "artic$variant" spkver count-ngrams --write-model "$artic/vocabulary.mdl" "${items[@]}" \
  "ark:$features/artic.ark" "ark:$artic/vectors.ark"

# Words (section 4.2.3): the unigrams or bigrams that the background has 100 times.
word=$dir/word$order$variant
step 3 "word$order$variant" spkver lexical-ngrams --order "$order" --write-model "$word/vocabulary.mdl" "${items[@]}" \
  "$transcripts" "ark:$word/vectors.ark"

# Kernel alignment (sections 3.4 to 3.7), on any of those vectors. It is solved once, and then mixed in at each l.
step 3 "$name" spkver align-kernel --method "$method" "--pca=$pca" "--figure=$figure" "${speakers[@]}" \
  --write-model "$dir/$name/alignment.mdl" "$unmapped"
step 3 "$name" spkver align-kernel --mix "$mix" --model "$dir/$name/alignment.mdl" "$unmapped" "$vectors"

# A linear SVM for each target.
step 4 "$name" spkver train-svm --c "$svm_c" "${speakers[@]}" "$vectors" "$lists/$models" "$dir/$name/$models.mdl"
step 5 "$name" spkver score "$dir/$name/enroll.mdl" "$vectors" "$lists/trials" "$dir/$name$norm/trials.scores"

# Linear fusion, and the results.
step 6 "$system" spkver fuse "--optional=$optional" "$task" "$members" "$scores"
step 7 report spkver report "$contents" "$task" "$all_scores" "$exp"

borrow_steps one_conversation
tables=$(printf %s, {prosody,artic}{,-align0.{1,3,5}} word{1,2}{,-pca{100,150,200}-align0.{1,3,5}})
refined=$(printf %s, {prosody,artic}-eigalign0.{1,3,5} word{1,2}@refined{,-pca200-eigalign0.{1,3,5}})
run_systems "$tables${refined}prosody-align0.3+artic-align0.1+word1-pca200-align0.3+word2-pca200-align0.3"
