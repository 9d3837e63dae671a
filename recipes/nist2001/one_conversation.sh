#!/usr/bin/env bash
# The sequence-kernel paper's experiment, from the NIST 2001 release (LDC2002S34) to its tables.
# The importer was never checked against the real release.
#
# Usage: spkver recipe nist2001/one_conversation --key FILE [options] LDC_DIR EXP_DIR
# --key, --index, --audio, --background and --background-speakers go to `spkver prepare nist2001`.
# shellcheck disable=SC2154
# shellcheck source=recipes/lib/plan.sh
source "$(dirname -- "$0")/../lib/plan.sh"

read_arguments "$@"
take_options key index audio background background-speakers

spkver prepare nist2001 --overwrite "${taken[@]}" "${folders[0]}" "${folders[1]}/task"
exec bash "$root/recipes/one_conversation/run.sh" "${options[@]}" "${folders[1]}/task" "${folders[1]}"
