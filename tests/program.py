"""The program under test. $SERAC_PROGRAM names another build of it, such as a sanitizer's."""

import os
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent
PROGRAM = Path(os.environ.get("SERAC_PROGRAM", PROJECT / "build" / "bin" / "serac"))
