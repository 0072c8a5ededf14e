"""The parts of the PyTorch engine."""
