import importlib
import sys

from maskgct_plugin.espnet.bin import run
from maskgct_plugin.runtime.memory import use_huge_pages

use_huge_pages()
run(importlib.import_module(f"{__package__}.{sys.argv.pop(1)}").main)
