rule train:
    """Blocks of seeds, into results/checkpoints/."""
    input:
        spec=ancient("results/work/specs/{job}.json"),
        needs=lambda wildcards: [ancient(path) for path in planning.needs(wildcards)],
    output:
        touch("results/work/train/{job}.done"),
    log:
        "results/logs/train/{job}.log",
    conda:
        ENVIRONMENT
    threads: 1
    priority: 1
    resources:
        **planning.job_resources(),
    shell:
        "job train {input.spec:q} {log:q}"
