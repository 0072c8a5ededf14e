rule report:
    """One offline page for all studies, and the table of claims."""
    localrule: True
    input:
        unpack(lambda wildcards: planning.report_inputs(PLAN)),
    output:
        str(layout.REPORT),
    log:
        "results/logs/report.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        runtime=30,
        mem_mb=1000,
        gpu=0,
    shell:
        "job report {input.spec:q} {log:q}"
