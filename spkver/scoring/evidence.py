"""The score of a trial whose model or test has too little speech, or no words."""

# Below every real score, so that no threshold accepts the trial, and finite, so that other toolkits read the list.
NO_EVIDENCE = -9999.0
