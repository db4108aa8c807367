import sys

from mlpie.cli import main

sys.exit(main())
