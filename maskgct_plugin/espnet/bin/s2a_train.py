"""Train S2A with ESPnet's trainer. `--help` lists its options."""

from maskgct_plugin.espnet.bin import run
from maskgct_plugin.espnet.tasks import S2ATask

if __name__ == "__main__":
    run(S2ATask.main)
