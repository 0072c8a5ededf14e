"""config.yaml -> grid -> reference, train -> measure -> fit -> tables -> figures -> report.

The config is checked as this file is read. Planning then expands the grid, and writes a spec for each
job. Jobs read their spec, never the config.
"""

from snakemake.utils import min_version

min_version("9.27")

from pinnsweep.config.vocabulary import TABLES
from pinnsweep.plan.snakemake import Plan
from pinnsweep.store import STORE

PLAN = Plan.of(workflow)
ENVIRONMENT = str(workflow.current_basedir.join("envs/environment.yaml"))
TORCH_ENVIRONMENT = str(workflow.current_basedir.join("envs/environment-torch.yaml"))


wildcard_constraints:
    job="[0-9a-f]{20}",
    study="[^/]+",


rule all:
    localrule: True
    input:
        PLAN.report_outputs(),


include: "workflow/rules/reference.smk"
include: "workflow/rules/train.smk"
include: "workflow/rules/measure.smk"
include: "workflow/rules/fit.smk"
include: "workflow/rules/tables.smk"
include: "workflow/rules/figures.smk"
include: "workflow/rules/report.smk"


onstart:
    PLAN.show_progress()


onsuccess:
    PLAN.show_verdicts()


onerror:
    PLAN.report_failures()
