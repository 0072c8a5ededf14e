rule figures:
    """A study's figures, as PNG and PDF."""
    localrule: True
    input:
        "results/studies/{study}/summary.json",
    output:
        report(
            directory("results/studies/{study}/figures"),
            patterns=["{figure}.png"],
            category="{study}",
            subcategory="Figures",
        ),
    log:
        "results/logs/figures/{study}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        runtime=30,
        mem_mb=1000,
        gpu=0,
    shell:
        "job figures {input:q} {log:q}"
