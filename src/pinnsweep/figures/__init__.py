"""A study's figures. Each module yields those that the study has data for."""
