#!/usr/bin/env bash
# One-conversation verification with probabilistic sequence kernels on a UBM: the paper's Tables 1 and 2 and Figure 1.
#
# Usage: spkver recipe one_conversation [options] TASK_DIR EXP_DIR
# shellcheck disable=SC2154
# shellcheck source=recipes/lib/systems.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/../lib/systems.sh"

# A line is `step PHASE LABEL COMMAND`, and runs when a system needs what it writes. For the paper's own systems $front
# is "paper", $models is "enroll", and $variant, $form and $norm are empty. lib/systems.sh explains the rest.

# Phase 0 writes the task's lists into $lists, and the speech is detected once, into $speech.
begin_recipe one_conversation "$@"

# Cepstra of the speech frames.
feats=ark:$features/$front.ark vad=ark:$features/$front.vad.ark
step 1 "$front" spkver extract-mfcc "${audio[@]}" --sample-rate "$sample_rate" --speech "$speech" \
  "--augment=$backgrounds" --vad "$vad" "$data" "$feats"

# The UBM grows on a sample of the background, and then makes exact passes over all of it.
ubm=$dir/ubm/$front
step 2 "$front" spkver train-ubm --passes 0 --items "$background" "$feats" "$ubm.0.mdl"
for ((pass = 0; pass < ubm_passes; pass++)); do
  step 2 "$front" spkver acc-ubm --items "$background" "$ubm.$pass.mdl" "$feats" "$ubm.$pass.stats"
  step 2 "$front" spkver update-ubm "$ubm.$pass.mdl" "$ubm.$pass.stats" "$ubm.$((pass + 1)).mdl"
done

# Each frame's top 5 components are found once. Every later line reads the frames with them.
step 2 "$front" spkver select-components "$ubm.$ubm_passes.mdl" "$feats" "ark:$ubm.top.ark"
frames=(--selection "ark:$ubm.top.ark" "$ubm.$ubm_passes.mdl" "$feats")
pieces=(--enroll "$lists/enroll" --background "$background")

# UBM-MAP, the baseline.
gmm=gmm$variant
step 3 "$gmm" spkver adapt-gmm "${frames[@]}" "$lists/$models" "$dir/$gmm/$models.mdl"
step 5 "$gmm" spkver score-gmm "${frames[@]}" "$dir/$gmm/enroll.mdl" "$lists/trials" "$dir/$gmm$norm/trials.scores"

# UPSK (section 3.2): an item's vector is its mean posterior over the UBM's Gaussians.
upsk=upsk$form$variant
step 3 "$upsk" spkver train-psk --background "$background" "${frames[@]}" "$dir/$upsk/psk.mdl"
step 3 "$upsk" spkver map-psk "${pieces[@]}" "${frames[@]}" "$dir/$upsk/psk.mdl" "ark:$dir/$upsk/vectors.ark"

# UMPSK (section 3.3): the same over each target's own Gaussians, so one stage maps, trains and scores.
umpsk=umpsk$form$variant
step 3 "$umpsk" spkver train-psk --background "$background" "${frames[@]}" "$dir/$umpsk/psk.mdl"
step 5 "$umpsk" spkver score-umpsk --c "$svm_c" "--joined=$joined" "--enroll=$lists/enroll" "${speakers[@]}" \
  "${frames[@]}" "$dir/$umpsk/psk.mdl" "$dir/$gmm/enroll.mdl" "$lists/trials" "$dir/$umpsk$norm/trials.scores"

# TUPSK (section 3.4): the same over the commonest transitions between neighbouring frames.
tupsk=tupsk$transitions$form$variant
step 3 "$tupsk" spkver train-psk --transitions "$transitions" --vad "$vad" --background "$background" \
  "${frames[@]}" "$dir/$tupsk/psk.mdl"
step 3 "$tupsk" spkver map-psk --vad "$vad" "${pieces[@]}" "${frames[@]}" "$dir/$tupsk/psk.mdl" "ark:$dir/$tupsk/vectors.ark"

# A linear SVM for each target, on any of those vectors.
step 4 "$name" spkver train-svm --c "$svm_c" "${speakers[@]}" "$vectors" "$lists/$models" "$dir/$name/$models.mdl"
step 5 "$name" spkver score "$dir/$name/enroll.mdl" "$vectors" "$lists/trials" "$dir/$name$norm/trials.scores"

# Linear fusion, and the results.
step 6 "$system" spkver fuse "--optional=$optional" "$task" "$members" "$scores"
step 7 report spkver report "$contents" "$task" "$all_scores" "$exp"

borrow_steps extended_data
figure1=gmm,upsk,umpsk,gmm+upsk,gmm+umpsk
table2=tupsk2000,tupsk4000,tupsk8000,umpsk+tupsk2000,umpsk+tupsk4000,umpsk+tupsk8000,gmm+umpsk+tupsk8000
refined=$(printf %s, gmm-atnorm {,gmm-atnorm+}{upsk,umpsk}-root {,umpsk-root+}tupsk{2,4,8}000-root)
run_systems "$figure1,$table2,${refined}gmm-atnorm+umpsk-root+tupsk8000-root" "$figure1"
