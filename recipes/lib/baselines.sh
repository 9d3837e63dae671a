# shellcheck shell=bash disable=SC2154
# The lines that neither paper has: more kinds of vector, maps and back ends. The first ones are on the UBM of
# one_conversation/run.sh, which sets `frames` and `pieces`.

# Supervectors, i-vectors, and scores against anchor models.
step 3 "gsv$variant" spkver map-gsv "${pieces[@]}" "${frames[@]}" "ark:$dir/gsv$variant/vectors.ark"

ivector=$dir/ivector$variant
step 3 "ivector$variant" spkver train-ivector --background "$background" "${frames[@]}" "$ivector/extractor.mdl"
step 3 "ivector$variant" spkver map-ivector "${pieces[@]}" "${frames[@]}" "$ivector/extractor.mdl" "ark:$ivector/vectors.ark"

step 3 "anchor$variant" spkver map-anchor "${pieces[@]}" "${frames[@]}" "$dir/gmm$variant/cohort_enroll.mdl" \
  "ark:$dir/anchor$variant/vectors.ark"

# A pretrained network's embeddings.
step 1 "network$variant" spkver extract-embedding "${audio[@]}" --speech "$speech" --network "$network_file" \
  --all-pieces "$data" "ark:$features/network$variant.ark"

# Another toolkit's embeddings are read where they are. Only a pipe, or a NumPy file for each item, is copied first.
step 1 "embedding$variant" spkver copy "$imported" "ark:$features/embedding$variant.ark"

# -centered, -nap, -wccn and -lda, on any vectors.
step 3 "$name" spkver train-projection --method "$projection" "${speakers[@]}" "$unmapped" "$dir/$name/$projection.mdl"
step 3 "$name" spkver project "$dir/$name/$projection.mdl" "$unmapped" "$vectors"

# -cosine, -plda and -veto, in place of the SVM.
step 5 "$name-cosine" spkver score-pairs "$vectors" "$lists/enroll" "$lists/trials" "$dir/$name-cosine$norm/trials.scores"

step 4 "$name-plda" spkver train-plda "${speakers[@]}" "$vectors" "$dir/$name-plda/plda.mdl"
step 5 "$name-plda" spkver score-pairs --plda "$dir/$name-plda/plda.mdl" "$vectors" "$lists/enroll" "$lists/trials" \
  "$dir/$name-plda$norm/trials.scores"

veto=$dir/$name-veto
step 4 "$name-veto" spkver train-svm --veto --c "$svm_c" "${speakers[@]}" "$vectors" "$lists/$models" "$veto/$models.mdl"
step 5 "$name-veto" spkver score "$veto/enroll.mdl" "$vectors" "$lists/trials" "$veto$norm/trials.scores"
