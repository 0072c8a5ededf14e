"""config.yaml -> grid -> reference, train -> measure -> tables -> figures -> report.

Planning happens as this file is read: it checks the config, expands the grid, and writes a spec for
each job. Jobs read their spec, never the config.
"""

from snakemake.utils import min_version

min_version("9.27")

from pinnsweep.config import layout
from pinnsweep.plan import snakemake as planning

PLAN = planning.plan(workflow)
ENVIRONMENT = str(workflow.current_basedir.join("envs/environment.yaml"))
shell.prefix(planning.shell_prefix(workflow))


wildcard_constraints:
    job="[0-9a-f]{20}",
    study="[^/]+",


rule all:
    localrule: True
    input:
        str(layout.REPORT),
        lambda wildcards: planning.search_rounds(PLAN),


include: "workflow/rules/reference.smk"
include: "workflow/rules/train.smk"
include: "workflow/rules/measure.smk"
include: "workflow/rules/tables.smk"
include: "workflow/rules/figures.smk"
include: "workflow/rules/report.smk"


onstart:
    planning.show_progress(PLAN, logger.info)


onsuccess:
    planning.show_verdicts(PLAN, logger.info)
