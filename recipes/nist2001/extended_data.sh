#!/usr/bin/env bash
# The kernel-alignment paper's experiment, from Switchboard-I (LDC97S62) to its tables: split 1, with 4 sides a model.
# The importer was never checked against the real release.
#
# Usage: spkver recipe nist2001/extended_data [--transcripts DIR] [--control FILE] [options] LDC_DIR EXP_DIR
# --transcripts, --control, --sides, --splits, --calls and --callers go to `spkver prepare switchboard`.
# shellcheck disable=SC2154
# shellcheck source=recipes/lib/plan.sh
source "$(dirname -- "$0")/../lib/plan.sh"

read_arguments "$@"
take_options transcripts control sides splits calls callers

spkver prepare switchboard --overwrite --splits 1 --sides 4 "${taken[@]}" "${folders[0]}" "${folders[1]}/task"
exec bash "$root/recipes/extended_data/run.sh" "${options[@]}" "${folders[1]}/task" "${folders[1]}"
