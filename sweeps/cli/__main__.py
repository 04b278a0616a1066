"""`python -m sweeps.cli`, for processes that cannot count on `corefsweep` being on the path."""

import sys

from sweeps.cli.app import main

sys.exit(main())
