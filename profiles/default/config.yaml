# These keys beat those of --profile, so keep cores and resources out of this file.
rerun-incomplete: true
scheduler: greedy
quiet: [rules, host]
