"""What Snakemake runs: one module per rule, each driven by a spec file alone."""
