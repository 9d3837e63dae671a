#!/usr/bin/env bash
# How files/ was made, from synthetic speech, by spkver 1.0.0 (model format 1). Run it in that folder, with that version.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
spkver prepare synthetic --speakers 8 "$work"
task=$work/extended_data
mkdir "$work/data"
cp "$task/data/wav.scp" "$work/data"
awk 'seen[substr($1, 1, 7)]++ < 3 { print $1, $2, $3, $3 + 1.5 }' "$task/data/segments" >"$work/data/segments"
awk '{ print $1, substr($1, 1, 7) }' "$work/data/segments" >utt2spk
awk 'NR <= 18 { print $1 }' utt2spk >background
awk 'NR == 19 || NR == 22 { print $2, $1 }' utt2spk >enroll
awk 'NR == FNR { models[++n] = $1; next } FNR > 19 { for (m = 1; m <= n; m++) print models[m], $1 }' enroll utt2spk >trials
grep -Ff <(cut -d' ' -f1 utt2spk) "$task/data/text" >text
learn=(--background background --utt2spk utt2spk)

spkver extract-mfcc --num-ceps 6 --vad ark:vad.ark "$work/data" ark:feats.ark
spkver train-ubm --components 4 --items background ark:feats.ark ubm.mdl
spkver select-components ubm.mdl ark:feats.ark ark:top.ark
frames=(--selection ark:top.ark ubm.mdl ark:feats.ark)
spkver adapt-gmm "${frames[@]}" enroll adapted.mdl
spkver train-psk --power 0.5 --background background "${frames[@]}" upsk.mdl
spkver train-psk --transitions 9 --vad ark:vad.ark --background background "${frames[@]}" tupsk.mdl
spkver map-psk --vad ark:vad.ark "${frames[@]}" tupsk.mdl ark:tupsk.ark
spkver train-svm --background background ark:tupsk.ark enroll tupsk-svm.mdl
spkver train-ivector --dim 4 --background background "${frames[@]}" extractor.mdl
spkver map-ivector "${frames[@]}" extractor.mdl ark:ivectors.ark
spkver train-projection --method wccn "${learn[@]}" ark:ivectors.ark wccn.mdl
spkver project wccn.mdl ark:ivectors.ark ark:projected.ark
spkver train-plda "${learn[@]}" ark:projected.ark plda.mdl
spkver lexical-ngrams --min-count 5 --background background text ark:words.ark
spkver align-kernel --pca 5 "${learn[@]}" ark:words.ark ark:aligned.ark
spkver train-svm --background background ark:aligned.ark enroll words-svm.mdl

spkver score-gmm "${frames[@]}" adapted.mdl trials gmm.txt
spkver score-umpsk --enroll enroll --background background "${frames[@]}" upsk.mdl adapted.mdl trials umpsk.txt
spkver score tupsk-svm.mdl ark:tupsk.ark trials tupsk.txt
spkver score-pairs --plda plda.mdl ark:projected.ark enroll trials plda.txt
spkver score words-svm.mdl ark:aligned.ark trials words.txt
