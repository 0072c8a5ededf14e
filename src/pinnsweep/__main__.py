import sys

from pinnsweep.cli import main

sys.exit(main())
