# Snakemake reads this by itself. prespec names each file by a digest of its inputs, writes it atomically and holds
# its own lock, so Snakemake's lock, markers and metadata could only be left stale by a kill.
nolock: true
ignore-incomplete: true
drop-metadata: true
# Jobs go to workers that have already loaded their libraries.
force-use-threads: true
scheduler: greedy
