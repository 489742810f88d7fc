# Where the recipes find Python. Without the checkout's .venv, they use the one on PATH.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../../.." && pwd)
if [ -x "$root/.venv/bin/python" ]; then export PATH=$root/.venv/bin:$PATH; fi
