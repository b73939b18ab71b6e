"""The subcommands of `motorium`."""
