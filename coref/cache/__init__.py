"""The files under `COREFSWEEP_HOME/cache`, each of which can be computed again."""
