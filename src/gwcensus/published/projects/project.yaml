# The binary black holes of $name, with the LVK's cuts and injections.
# Paths are relative to this file. README.md beside it lists every setting.

# `gwcensus import $name -o events.csv` brings the table up to date.
events: events.csv
seed: 1
samples: released

selections:
  lvk:
    injections:
      url: $source
      md5: "$md5"
      size: $size
      runs: [$runs]
      snr_threshold: 10  # for O1 and O2, whose injections no search analysed
$drawn
analyses:
  $key:
    selection: lvk
    far_threshold: 1  # per year, for events and injections; to loosen it, import with --max-far too
    marginal_events: false  # every event counts as real, as in the LVK's analysis
    rate_prior: log_uniform
$model