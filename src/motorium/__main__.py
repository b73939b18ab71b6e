"""Entry point of `python -m motorium`, which is equivalent to the `motorium` command."""

import sys

from motorium.cli import main

sys.exit(main())
