#!/usr/bin/env bash
# Both recipes on a small corpus of synthetic speech, which is made on the spot.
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
printf '\n# The speech is synthetic: these error rates show that the toolkit works, not how well.\n'
