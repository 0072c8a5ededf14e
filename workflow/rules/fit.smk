rule fit:
    """Networks fitted directly to the reference. Where that is quick, `tables` does it instead."""
    input:
        spec=ancient(STORE.spec("{job}")),
        needs=PLAN.job_inputs,
    output:
        touch(STORE.done("fit", "{job}")),
    log:
        STORE.log("fit", "{job}"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **PLAN.job_resources(),
    shell:
        "job fit {input.spec:q} {log:q}"
