"""The Snakemake DAG: which files a plan calls for, and the stage that writes each."""
