rule report:
    """One offline page for all studies, and the table of claims."""
    localrule: True
    input:
        unpack(PLAN.report_inputs),
    output:
        PLAN.report_outputs(),
    log:
        STORE.log("report"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        runtime=30,
        mem_mb=1000,
        gpu=0,
    shell:
        "job report {input.spec:q} {log:q}"
