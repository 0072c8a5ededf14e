"""Which GPUs there are, and which networks are worth one."""

import os
import shutil
import subprocess
from collections.abc import Callable
from functools import cache

from pinnsweep.config.schema import ResourcesConfig, StudyConfig
from pinnsweep.errors import InputError


@cache
def visible_gpus() -> tuple[str, ...]:
    """As CUDA_VISIBLE_DEVICES would name them. Asking torch would cost seconds."""
    if (listed := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return tuple(name for name in listed.replace(" ", "").split(",") if name and name != "-1")
    if not shutil.which("nvidia-smi"):
        return ()
    output = subprocess.run(["nvidia-smi", "-L"], capture_output=True, text=True, check=False).stdout
    return tuple(str(i) for i in range(sum(line.startswith("GPU ") for line in output.splitlines())))


def local_gpus(resources: ResourcesConfig) -> tuple[str, ...]:
    return visible_gpus()[: resources.gpus]


def choose_device(study: StudyConfig, resources: ResourcesConfig, cluster: bool, pays: Callable[[], bool]) -> str:
    if study.device == "cpu" or study.engine == "kernel":
        return "cpu"
    if study.device == "auto":
        available = resources.gpu_partition or resources.gpu_model if cluster else local_gpus(resources)
        return "cuda" if available and pays() else "cpu"
    if not cluster and not local_gpus(resources):
        raise InputError("`cuda` is asked for, but this machine shows no GPU; use `cpu` or `auto`, or run on a cluster")
    return "cuda"
