"""Train T2S with ESPnet's trainer. `--help` lists its options."""

from maskgct_plugin.espnet.bin import run
from maskgct_plugin.espnet.tasks import T2STask

if __name__ == "__main__":
    run(T2STask.main)
