# shellcheck shell=bash disable=SC2154
# Steps of the n-gram systems. Audio is analysed once, and a name that ends in @VARIANT only labels other settings.

# plan_ngram_vectors SYSTEM: writes $dir/SYSTEM/vectors.ark.
plan_ngram_vectors() {
  local kind=${1%@*} out=$dir/$1 features=$exp/work/features items=(--background "$background" --items "$lists/items")
  case $kind in
    prosody)
      step 1 prosody spkver extract-prosody "${audio[@]}" "$data" "ark:$features/prosody.ark"
      step 3 "$1" spkver quantize-prosody "${items[@]}" "ark:$features/prosody.ark" "ark:$out/symbols.ark"
      step 3 "$1" spkver count-ngrams --order 2 "${items[@]}" "ark:$out/symbols.ark" "ark:$out/vectors.ark" ;;
    artic)
      step 1 artic spkver extract-artic "${audio[@]}" "${activations:-$data}" "ark:$features/artic.ark"
      step 3 "$1" spkver count-ngrams "${items[@]}" "ark:$features/artic.ark" "ark:$out/vectors.ark" ;;
    word[1-9])
      step 3 "$1" spkver lexical-ngrams --order "${kind#word}" "${items[@]}" "$data/text" "ark:$out/vectors.ark" ;;
    *) fail "there is no system '$1'; docs/recipes.md lists them" ;;
  esac
}
