"""The subcommands of `pinnsweep`."""
