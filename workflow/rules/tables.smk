checkpoint search:
    """Ends a round of `width: auto`. Snakemake then asks the planner for the next."""
    localrule: True
    input:
        planning.needs,
    output:
        touch("results/work/search/{job}.done"),
    log:
        "results/logs/search/{job}.log",
    threads: 1
    resources:
        runtime=1,
        mem_mb=100,
        gpu=0,


rule tables:
    """A study's tables, its verdict and its recommended network."""
    localrule: True
    input:
        unpack(lambda wildcards: planning.study_inputs(PLAN, wildcards.study, checkpoints.search)),
    output:
        report(
            expand("results/studies/{{study}}/{table}.csv", table=layout.TABLES),
            category="{study}",
            subcategory="Tables",
        ),
        summary="results/studies/{study}/summary.json",
    log:
        "results/logs/tables/{study}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        runtime=30,
        mem_mb=1000,
        gpu=0,
    shell:
        "job tables {input.spec:q} {log:q}"
