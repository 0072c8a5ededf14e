"""What a study concludes: its answer in words, its recommended network, and whether claims hold."""
