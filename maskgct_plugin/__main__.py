"""`python -m maskgct_plugin` is the `maskgct` command."""

import sys

from maskgct_plugin.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
