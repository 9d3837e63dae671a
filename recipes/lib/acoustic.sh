# shellcheck shell=bash disable=SC2154
# Steps of the systems on a UBM. A system's name may end in @FRONT_END, which labels the steps up to the UBM.

# plan_ubm SYSTEM: sets `frames` to the arguments by which later stages read the frames, and `vad`.
plan_ubm() {
  local front=paper pass=0 augment=()
  [[ $1 != *@* ]] || front=${1#*@}
  [[ ,$front_ends, == *,"$front",* ]] || fail "$1: '$front' is not among --front-ends=$front_ends"
  [[ $ubm_passes == @(0|[1-9]*([0-9])) ]] || fail "--ubm-passes=$ubm_passes is not a whole number"
  [[ $front == paper ]] || augment=("${backgrounds[@]/#/--augment=}")
  local feats=ark:$exp/work/features/$front.ark ubm=$dir/ubm/$front
  vad=ark:$exp/work/features/$front.vad.ark

  step 1 "$front" spkver extract-mfcc "${audio[@]}" --sample-rate "$sample_rate" "${augment[@]}" \
    --vad "$vad" "$data" "$feats"
  step 2 "$front" spkver train-ubm --passes 0 --items "$background" "$feats" "$ubm.0.mdl"
  while ((pass < ubm_passes)); do
    step 2 "$front" spkver acc-ubm --items "$background" "$ubm.$pass.mdl" "$feats" "$ubm.$pass.stats"
    step 2 "$front" spkver update-ubm "$ubm.$pass.mdl" "$ubm.$pass.stats" "$ubm.$((pass + 1)).mdl"
    pass=$((pass + 1))
  done
  step 2 "$front" spkver select-components "$ubm.$pass.mdl" "$feats" "ark:$ubm.top.ark"
  frames=(--selection "ark:$ubm.top.ark" "$ubm.$pass.mdl" "$feats")
}

# plan_adapted SYSTEM MODELS: sets `adapted` to the MAP models of a list, which the systems on one UBM share.
plan_adapted() {
  local name=gmm${1#"${1%@*}"}
  plan_ubm "$1"
  adapted=$dir/$name/$2.mdl
  step 3 "$name" spkver adapt-gmm "${frames[@]}" "$lists/$2" "$adapted"
}

# plan_acoustic_vectors SYSTEM: writes $dir/SYSTEM/vectors.ark.
plan_acoustic_vectors() {
  local kind=${1%@*} out=$dir/$1 cutting=(--enroll "$lists/enroll" --background "$background")
  plan_ubm "$1"
  case $kind in
    upsk)
      step 3 "$1" spkver train-psk --background "$background" "${frames[@]}" "$out/psk.mdl"
      step 3 "$1" spkver map-psk "${cutting[@]}" "${frames[@]}" "$out/psk.mdl" "ark:$out/vectors.ark" ;;
    tupsk[1-9]*)
      step 3 "$1" spkver train-psk --transitions "${kind#tupsk}" --vad "$vad" --background "$background" \
        "${frames[@]}" "$out/psk.mdl"
      step 3 "$1" spkver map-psk --vad "$vad" "${cutting[@]}" "${frames[@]}" "$out/psk.mdl" "ark:$out/vectors.ark" ;;
    anchor)
      plan_adapted "$1" cohort_enroll
      step 3 "$1" spkver map-anchor "${cutting[@]}" "${frames[@]}" "$adapted" "ark:$out/vectors.ark" ;;
    gsv)
      step 3 "$1" spkver map-gsv "${cutting[@]}" "${frames[@]}" "ark:$out/vectors.ark" ;;
    ivector)
      step 3 "$1" spkver train-ivector --background "$background" "${frames[@]}" "$out/extractor.mdl"
      step 3 "$1" spkver map-ivector "${cutting[@]}" "${frames[@]}" "$out/extractor.mdl" "ark:$out/vectors.ark" ;;
    *) fail "there is no system '$1'; docs/recipes.md lists them" ;;
  esac
}

# plan_gmm_scores SYSTEM MODELS TRIALS
plan_gmm_scores() {
  plan_adapted "$1" "$2"
  step 5 "$1" spkver score-gmm "${frames[@]}" "$adapted" "$lists/$3" "$dir/$1/$3.scores"
}

# plan_umpsk_scores SYSTEM MODELS TRIALS
plan_umpsk_scores() {
  local psk=$dir/$1/psk.mdl joined=()
  [[ $1 != umpsk-joined* ]] || joined=(--joined)
  plan_adapted "$1" "$2"
  step 3 "$1" spkver train-psk --background "$background" "${frames[@]}" "$psk"
  step 5 "$1" spkver score-umpsk "${joined[@]}" --c "$svm_c" --enroll "$lists/$2" "${speakers[@]}" \
    "${frames[@]}" "$psk" "$adapted" "$lists/$3" "$dir/$1/$3.scores"
}
