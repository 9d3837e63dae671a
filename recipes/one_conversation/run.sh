#!/usr/bin/env bash
# One-conversation verification with probabilistic sequence kernels on a UBM: the paper's Tables 1 and 2 and Figure 1.
#
# Usage: spkver recipe one_conversation [options] TASK_DIR EXP_DIR
# shellcheck disable=SC2154
# shellcheck source=recipes/lib/plan.sh
source "$(dirname -- "$0")/../lib/plan.sh"
# shellcheck source=recipes/lib/systems.sh
source "$root/recipes/lib/systems.sh"

read_arguments "$@"
read_settings systems tuned one_conversation
validate_task

figure1=gmm,upsk,umpsk,gmm+upsk,gmm+umpsk
table2=tupsk2000,tupsk4000,tupsk8000,umpsk+tupsk2000,umpsk+tupsk4000,umpsk+tupsk8000,gmm+umpsk+tupsk8000

plan_lists
plan_systems "${systems:-$figure1,$table2,$(defined_as fused gmm)}${embeddings:+,embedding}"
if [[ $systems ]]; then
  plan_report --det "$exp/figures/det.png"
else
  plan_report --det "$exp/figures/figure1.png" --det-systems "$figure1"
fi
run_steps
