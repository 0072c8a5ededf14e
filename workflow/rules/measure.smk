rule measure:
    """Errors, quantities and reach, on points that training never saw."""
    input:
        spec=ancient("results/work/specs/{job}.json"),
        needs=lambda wildcards: [ancient(path) for path in planning.needs(wildcards)],
    output:
        touch("results/work/measure/{job}.done"),
    log:
        "results/logs/measure/{job}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **planning.job_resources(),
    shell:
        "job measure {input.spec:q} {log:q}"
