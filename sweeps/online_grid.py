"""`corefsweep online` as a script: `ray job submit -- python sweeps/online_grid.py rollback`."""

import sys
from pathlib import Path

if __name__ == "__main__":
    # Python puts this file's folder first on the path, where the project's root belongs.
    sys.path[0] = str(Path(__file__).resolve().parents[1])

    from sweeps.cli.app import main

    sys.exit(main(["online", *sys.argv[1:]]))
