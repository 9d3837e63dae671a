#!/usr/bin/env bash
# Both recipes on a small corpus of synthetic speech, which is made on the spot, and then a saved system at work.
#
# Usage: spkver recipe demo [options] [[CORPUS_DIR] EXP_DIR]     (default: exp/demo, with the corpus inside)
# shellcheck disable=SC2154
# shellcheck source=recipes/lib/plan.sh
source "$(dirname -- "$0")/../lib/plan.sh"

read_arguments "$@"
((${#folders[@]} <= 2)) || fail "expected at most two folders; see --help"
exp=${folders[1]:-${folders[0]:-exp/demo}}
corpus=${folders[1]:+${folders[0]}}

spkver prepare synthetic "${corpus:=$exp/corpus}"
for recipe in one_conversation extended_data; do
  printf '\n# %s\n\n' "$recipe"
  bash "$root/recipes/$recipe/run.sh" --config "$root/conf/demo.conf" "${options[@]}" "$corpus/$recipe" "$exp/$recipe"
done

[[ -f $exp/one_conversation/scores/gmm-atnorm.txt && " ${options[*]}" != *" --"@(dry-run|stop-stage|systems)=* ]] || exit 0
printf '\n# A saved system, on a recording of the enrolled speaker and on one of another speaker\n\n'
read -r speaker other < <(cut -d- -f1 "$corpus/one_conversation/split2/enroll" | uniq | paste -s)
spkver pack-system --split split1 "$exp/one_conversation" gmm-atnorm "$exp/system"
spkver enroll "$exp/system" "$exp/$speaker.voice" "$corpus/wav/$speaker"-[12].wav
spkver verify --p-target 0.5 "$exp/system" "$exp/$speaker.voice" "$corpus/wav/"{"$speaker","${other%%[[:space:]]*}"}-3.wav || (($? == 3))
printf '\n# The speech is synthetic: these error rates show that the toolkit works, not how well.\n'
