rule reference:
    """The solution that a problem's networks are compared with."""
    input:
        spec=ancient("results/work/specs/{job}.json"),
    output:
        "results/references/{job}.safetensors",
    log:
        "results/logs/reference/{job}.log",
    conda:
        ENVIRONMENT
    threads: 1
    priority: 2
    resources:
        **planning.job_resources(),
    shell:
        "job reference {input.spec:q} {log:q}"
