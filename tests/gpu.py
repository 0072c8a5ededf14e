import pytest
import torch

NEEDS_GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
CUDA = pytest.param("cuda", marks=NEEDS_GPU)
DEVICES = pytest.mark.parametrize("device", ["cpu", CUDA])
