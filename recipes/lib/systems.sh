# shellcheck shell=bash disable=SC2034,SC2154
# For recipes whose lines serve many systems. Such a line has blanks, which `run_systems` fills in from a system's name.
# It starts from the files of scores that are wanted, and runs each line that writes a file which they need.
# shellcheck source=recipes/lib/plan.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/plan.sh"

blanks=(
  work group splits        # where the work goes: one group for each background, and the splits that share it
  front                    # paper, or the front end after @
  variant form norm        # parts of a name, such as @wide_mel, -root and -tnorm; mostly empty
  transitions order joined # 8000 of tupsk8000, 2 of word2, and whether the name has -joined
  name vectors unmapped    # a name up to its last map, those vectors, and the vectors before that map
  projection method pca mix figure # what that map is
  models                   # enroll, or cohort_enroll for the models of T-norm
  backgrounds              # the lists whose items get copies through other channels: none for the front end `paper`
  transcripts network_file imported # the task's words, the file of --network, and the vectors of --embeddings
  has_sides sides          # whether the lists name channels of recordings, and if so the list of all items
  system scores parts members optional # a system, the file of its scores, and the files that those are made from
  contents all_scores swept choice     # what the report or a sweep's table holds
)

# begin_recipe NAME ARGS...: reads the settings, checks the task, and names the places that the lines share.
begin_recipe() {
  local blank
  [[ -z $borrowing ]] || return 0
  read_arguments "${@:2}"
  read_settings systems tuned network "$1"
  [[ $ubm_passes == @(0|[1-9]*([0-9])) ]] || fail "--ubm-passes=$ubm_passes is not a whole number"
  [[ $SPKVER_LIST_ONLY ]] || spkver validate --sample-rate "$sample_rate" ${channel:+--channel "$channel"} \
    "--check-audio=$([[ $skip_failed == true ]] && echo false || echo true)" "$task" >&2
  for blank in "${blanks[@]}"; do printf -v "$blank" '\1%s\1' "$blank"; done
  data=$task/data features=$work/features dir=$work/$group lists=$work/$group/lists
  background=$lists/background speech=ark:$features/speech.ark
  audio=(${channel:+--channel "$channel"} "--skip-failed=$skip_failed" "--items=$sides")
  speakers=(--background "$background" --utt2spk "$data/utt2spk")
  step 0 lists spkver make-lists --no-cohort-trials "--task-items=$has_sides" "--split=$splits" "$task" "$lists"
  step 1 speech spkver detect-speech "${audio[@]}" --sample-rate "$sample_rate" --quality "$features/quality.txt" "$data" "$speech"
}

# borrow_steps NAME: takes the lines of the other recipe too, so that any system runs in either.
borrow_steps() {
  [[ -z $borrowing ]] || return 0
  local borrowing=true
  # shellcheck source=/dev/null
  source "$root/recipes/$1/run.sh"
}

# run_systems DEFAULT_SYSTEMS [FIGURE1_SYSTEMS]
run_systems() {
  [[ -z $borrowing ]] || return 0
  # shellcheck source=recipes/lib/baselines.sh
  source "$root/recipes/lib/baselines.sh"
  step 6 "$system" spkver join-scores "$task" "$parts" "$scores"
  step 7 report spkver report-sweep "--choose-on=$choice" "$task" "$swept" "$exp"
  [[ -z $SPKVER_LIST_ONLY ]] || { printf '%s\0' "${plan[@]}" && exit; }
  run_steps --recipe "$(realpath -- "$0")" "$task" "$1" "$2"
}
