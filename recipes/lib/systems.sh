# shellcheck shell=bash disable=SC2154,SC2034
# From a system's name to its steps. A name is VECTORS[-MAP...][-BACKEND][-NORM], and + joins names in a fusion.
# Each function lists all the steps that its result needs; a step that is listed twice runs once.
# shellcheck source=recipes/lib/acoustic.sh
source "$root/recipes/lib/acoustic.sh"
# shellcheck source=recipes/lib/ngrams.sh
source "$root/recipes/lib/ngrams.sh"

# Stage 0. Splits without a background of their own form one group, whose work is done once.
plan_lists() {
  local enroll split shared=()
  data=$task/data groups=() backgrounds=() figures=() aligned='' drawn=''
  audio=(${channel:+--channel "$channel"} "--skip-failed=$skip_failed")
  for enroll in "$task"/*/enroll; do
    split=${enroll%/enroll} && split=${split##*/}
    if [[ -f $task/$split/background ]]; then
      plan_group "own-$split" "--split=$split"
    else
      shared+=("--split=$split")
    fi
  done
  ((${#shared[@]} == 0)) || plan_group shared "${shared[@]}"
}

plan_group() {
  use_group "$1"
  groups+=("$1") backgrounds+=("$background")
  step 0 lists spkver make-lists "${@:2}" "$task" "$lists"
}

use_group() {
  dir=$exp/work/$1 lists=$exp/work/$1/lists background=$exp/work/$1/lists/background
  speakers=(--background "$background" --utt2spk "$data/utt2spk")
}

# plan_vectors VECTORS[-MAP...]: sets `vectors` to their specifier.
plan_vectors() {
  local map=${1##*-} inner=${1%-*} out=$dir/$1 options=()
  case $1 in
    *-centered | *-nap | *-wccn | *-lda)
      plan_vectors "$inner"
      step 3 "$1" spkver train-projection --method "$map" "${speakers[@]}" "$vectors" "$out/projection.mdl"
      step 3 "$1" spkver project "$out/projection.mdl" "$vectors" "ark:$out/vectors.ark" ;;
    *-align[0-9]*([0-9.]))
      [[ $inner != *-pca+([0-9]) ]] || options=(--pca "${inner##*-pca}") inner=${inner%-*}
      plan_vectors "$inner"
      if [[ " $aligned" != *" $inner "* ]]; then # one figure for each kind of vector
        aligned+="$inner " figures+=("$exp/figures/$1.png") drawn+=" $out "
      fi
      [[ $drawn != *" $out "* ]] || options+=(--figure "$exp/figures/$1.png")
      step 3 "$1" spkver align-kernel --mix "${map#align}" "${options[@]}" "${speakers[@]}" \
        "$vectors" "ark:$out/vectors.ark" ;;
    *-*) fail "there is no system '$1'; docs/recipes.md lists them" ;;
    embedding) vectors=$embeddings && return ;;
    prosody* | artic* | word*) plan_ngram_vectors "$1" ;;
    *) plan_acoustic_vectors "$1" ;;
  esac
  vectors=ark:$out/vectors.ark
}

# plan_scores SYSTEM MODELS TRIALS: scores one of the group's trial lists into $dir/SYSTEM/TRIALS.scores.
plan_scores() {
  local out=$dir/$1 plda=()
  case $1 in
    gmm?(@+([a-z0-9_]))) plan_gmm_scores "$@" ;;
    umpsk?(-joined)?(@+([a-z0-9_]))) plan_umpsk_scores "$@" ;;
    *-cosine | *-plda)
      plan_vectors "${1%-*}"
      if [[ $1 == *-plda ]]; then
        step 4 "$1" spkver train-plda "${speakers[@]}" "$vectors" "$out/plda.mdl"
        plda=(--plda "$out/plda.mdl")
      fi
      step 5 "$1" spkver score-pairs "${plda[@]}" "$vectors" "$lists/$2" "$lists/$3" "$out/$3.scores" ;;
    *)
      plan_vectors "${1%-svm}"
      step 4 "$1" spkver train-svm --c "$svm_c" "${speakers[@]}" "$vectors" "$lists/$2" "$out/$2.mdl"
      step 5 "$1" spkver score "$out/$2.mdl" "$vectors" "$lists/$3" "$out/$3.scores" ;;
  esac
}

# plan_normalized SYSTEM[-NORM]: writes $dir/SYSTEM[-NORM]/trials.scores.
plan_normalized() {
  local norm=${1##*-} raw=${1%-*} cohort=()
  [[ $norm == ?(a)[zts]norm ]] || raw=$1
  plan_scores "$raw" enroll trials
  [[ $raw != "$1" ]] || return 0
  if [[ $norm != *tnorm ]]; then
    plan_scores "$raw" enroll z_trials
    cohort+=(--z-scores "$dir/$raw/z_trials.scores")
  fi
  if [[ $norm != *znorm ]]; then
    plan_scores "$raw" cohort_enroll t_trials
    cohort+=(--t-scores "$dir/$raw/t_trials.scores")
  fi
  [[ $norm != a* ]] || cohort+=(--top "$cohort_top")
  step 6 "$1" spkver normalize-scores "${cohort[@]}" "$dir/$raw/trials.scores" "$dir/$1/trials.scores"
}

# plan_system NAME: writes $exp/scores/NAME.txt. A name that conf/ defines as --system-NAME stands for that system.
plan_system() {
  local definition group listed member members=() inputs=()
  definition=$(runnable "$(defined_as system "$1")")
  if [[ $definition == *+* || $1 == best ]]; then
    IFS=+ read -ra members <<<"$definition"
    for listed in "${members[@]}"; do
      member=$(defined_as fused "$listed")
      [[ $member == "$listed" || $swaps == *" $listed as"* ]] || swaps+=" $listed as $member,"
      plan_system "$member"
      inputs+=("$exp/scores/$member.txt")
    done
    step 6 "$1" spkver fuse "$task" "${inputs[@]}" "$exp/scores/$1.txt"
    return
  fi
  for group in "${groups[@]}"; do
    use_group "$group"
    plan_normalized "$definition"
    inputs+=("$dir/$definition/trials.scores")
  done
  step 6 "$1" spkver join-scores "$task" "${inputs[@]}" "$exp/scores/$1.txt"
}

# defined_as system|fused NAME: the value of --system-NAME or --fused-NAME, or else the name itself.
defined_as() {
  local variable=$1_${2//[^a-z0-9]/_}
  printf %s "${!variable:-$2}"
}

# The members of a fusion, or the one system, that the task has the data for.
runnable() {
  local member members kept=
  IFS=+ read -ra members <<<"$1"
  for member in "${members[@]}"; do
    case $member in
      word*) [[ -f $data/text ]] || continue ;;
      embedding*) [[ $embeddings ]] || continue ;;
      best) [[ $(runnable "$system_best") ]] || continue ;;
      *) [[ -f $data/wav.scp || ($member == artic* && $activations) ]] || continue ;;
    esac
    kept+=${kept:++}$member
  done
  printf %s "$kept"
}

# plan_systems A,B,...: lists every system that can run. Sets `scores` to their files, and `notes` for the report.
plan_systems() {
  local name names kept left_out='' planned=,
  IFS=', ' read -ra names <<<"$1"
  scores=() notes=() swaps=
  for name in "${names[@]}"; do
    [[ $name == +([a-z0-9_.@+-]) ]] || fail "there is no system '$name'; docs/recipes.md lists them"
    kept=$(runnable "$name")
    [[ $kept ]] || left_out+=" $name,"
    [[ -z $kept || $kept == "$name" ]] || left_out+=" part of $name,"
    [[ $kept && $planned != *",$kept,"* ]] || continue
    plan_system "$kept"
    planned+=$kept, scores+=("$exp/scores/$kept.txt")
  done
  [[ -z $left_out ]] || notes+=("--note=Left out for lack of audio, text or --embeddings:${left_out%,}.")
  [[ -z $left_out ]] || printf '%s\n' "${notes[0]#--note=}" >&2
  [[ -z $swaps ]] || notes+=("--note=Fusions take${swaps%,}.")
  ((${#scores[@]})) || fail "none of the systems can run on $task"
}

# Stage 7.
plan_report() {
  step 7 report spkver report "$@" "${notes[@]}" "${figures[@]/#/--figure=}" "$task" "${scores[@]}" "$exp"
}

validate_task() {
  spkver validate --sample-rate "$sample_rate" ${channel:+--channel "$channel"} \
    "--check-audio=$([[ $skip_failed == true ]] && echo false || echo true)" "$task" >&2
}
