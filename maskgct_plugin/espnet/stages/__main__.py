import sys

from maskgct_plugin.espnet.bin import run
from maskgct_plugin.runtime.memory import import_lasting, use_huge_pages

use_huge_pages()
run(import_lasting(f"{__package__}.{sys.argv.pop(1)}").main)
