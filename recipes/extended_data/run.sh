#!/usr/bin/env bash
# Extended-data verification with kernel alignment over prosodic, articulatory and lexical n-grams: the paper's
# Tables 1 to 4, and the fusion of the features.
#
# Usage: spkver recipe extended_data [options] TASK_DIR EXP_DIR
# shellcheck disable=SC2154
# shellcheck source=recipes/lib/plan.sh
source "$(dirname -- "$0")/../lib/plan.sh"
# shellcheck source=recipes/lib/systems.sh
source "$root/recipes/lib/systems.sh"

read_arguments "$@"
read_settings systems tuned extended_data
validate_task

tables=$(printf %s, {prosody,artic}{,-align0.{1,3,5}} word{1,2}{,-pca{100,150,200}-align0.{1,3,5}})
fusion=prosody-align0.3+artic-align0.1+word1-pca200-align0.3+word2-pca200-align0.3

plan_lists
plan_systems "${systems:-$tables$fusion}${embeddings:+,embedding}"
plan_report --det "$exp/figures/det.png"
run_steps
