# Where the recipes find Python: in MASKGCT_VENV, or the checkout's .venv, or else on PATH.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../../.." && pwd)
venv=${MASKGCT_VENV:-$root/.venv}
if [ -x "$venv/bin/python" ]; then export PATH=$venv/bin:$PATH; fi
