"""The `corefsweep` command. Each command imports heavy libraries only when it runs."""
