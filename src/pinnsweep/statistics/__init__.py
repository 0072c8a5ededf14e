"""From measurements to tables, tests and a verdict."""
