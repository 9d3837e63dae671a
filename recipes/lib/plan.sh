# shellcheck shell=bash disable=SC2034,SC2154
# Arguments, settings and steps. A recipe only lists its steps, and `spkver run-steps` runs those that are needed.
set -eo pipefail
shopt -s extglob

root=$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")/../.." && pwd)

fail() {
  printf 'Error: %s\n' "$*" >&2
  exit 1
}

# Sorts the script's arguments into `options`, each as --name=value, and `folders`. --help prints its opening comment.
read_arguments() {
  options=() folders=()
  while (($#)); do
    case $1 in
      -h | --help)
        sed -n '1d; /^[^#]/q; /^# shellcheck/d; s/^# \{0,1\}//p' "$0"
        exec cat "$root/recipes/lib/options.txt" ;;
      --dry-run) options+=(--dry-run=true) ;;
      --*=*) options+=("$1") ;;
      --*) (($# > 1)) || fail "$1 needs a value"; options+=("$1=$2") && shift ;;
      /*) folders+=("$1") ;;
      ?*) folders+=("$PWD/${1#./}") ;;
    esac
    shift
  done
}

require_two_folders() {
  ((${#folders[@]} == 2)) || fail "expected two folders, found ${#folders[@]}; see --help"
}

# take_options NAME...: moves those from `options` to `taken`, for a script that prepares a task before its recipe.
take_options() {
  local option name rest=()
  require_two_folders
  taken=()
  for option in "${options[@]}"; do
    name=${option%%=*}
    if [[ " $* " == *" ${name#--} "* ]]; then taken+=("$option"); else rest+=("$option"); fi
  done
  options=("${rest[@]}")
}

# read_settings CONF...: sets `task` and `exp`, and a variable for each undotted setting of those files in conf/.
read_settings() {
  local file name value found=
  require_two_folders
  task=${folders[0]%/} exp=${folders[1]%/} defaults=() plan=()
  for file in run slurm "$@"; do defaults+=("--defaults=$root/conf/$file.conf"); done
  while IFS= read -r -d '' name && IFS= read -r -d '' value; do
    printf -v "$name" %s "$value" && found=yes
  done < <(spkver run-steps "${defaults[@]}" -- "$exp" "${options[@]}")
  [[ $found ]]
}

# step PHASE LABEL spkver ...: PHASE is the number for --stage, and LABEL the name by which settings find the step.
step() {
  plan+=("$#" "$@")
}

# Runs every listed step that is not up to date.
run_steps() {
  exec spkver run-steps "${defaults[@]}" "$@" --plan <(printf '%s\0' "${plan[@]}") -- "$exp" "${options[@]}"
}
