checkpoint search:
    """Ends a round of `width: auto`. Snakemake then asks the planner for the next."""
    localrule: True
    input:
        PLAN.job_inputs,
    output:
        touch(STORE.done("search", "{job}")),
    log:
        STORE.log("search", "{job}"),
    threads: 1
    priority: PLAN.SEARCH_PRIORITY
    resources:
        runtime=1,
        mem_mb=100,
        gpu=0,


rule tables:
    """A study's tables, its verdict and its recommended network."""
    localrule: True
    input:
        unpack(PLAN.table_inputs),
    output:
        report(
            [STORE.table("{study}", name) for name in TABLES],
            category=PLAN.category,
            subcategory="Tables",
        ),
        summary=STORE.summary("{study}"),
        latex=STORE.latex("{study}"),
    log:
        STORE.log("tables", "{study}"),
    params:
        # Until a search is over there is none, and a dry run still writes out the command.
        spec=lambda wildcards, input: input.get("spec", ""),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **PLAN.study_resources(),
    shell:
        "job tables {params.spec:q} {log:q}"


rule recommended:
    """Lets the network be asked for by name. `tables` cannot declare it: if every seed diverges, there is none."""
    localrule: True
    input:
        unpack(PLAN.recommended_inputs),
    output:
        STORE.studies / "{study}" / "{network}",
    log:
        STORE.log("recommended", "{study}", "{network}"),
    wildcard_constraints:
        network=r"recommended[^/]*\.safetensors",
    threads: 1
    resources:
        runtime=1,
        mem_mb=100,
        gpu=0,
