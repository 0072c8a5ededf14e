rule figures:
    """A study's figures, as PNG and PDF."""
    localrule: True
    input:
        unpack(PLAN.figure_inputs),
    output:
        report(
            directory(STORE.figures("{study}")),
            patterns=["{figure}.png"],
            category=PLAN.category,
            subcategory="Figures",
        ),
    log:
        STORE.log("figures", "{study}"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **PLAN.study_resources(),
    shell:
        "job figures {input.spec:q} {log:q}"
