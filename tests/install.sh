#!/bin/sh
# Installs the last commit in each way that a user can, and runs the examples elsewhere.
#   tests/install.sh PYTHON NUMPY_REQUIREMENT      with pyproject-build on PATH
set -eu
checkout=$(cd "$(dirname "$0")/.." && pwd)
numpy=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
git clone --quiet "$checkout" source
"$1" -m venv user
user/bin/pip install --quiet "$numpy" 'dask[array]'
pyproject-build --sdist --outdir dist source >/dev/null
user/bin/pip wheel --quiet --no-deps --wheel-dir dist ./source
git -C source archive --prefix=pygpured/ --output "$work/dist/archive.zip" HEAD
git clone --quiet "$checkout" editable
mv source/examples . && rm -rf source

# On the CPU device, so that a machine with a GPU needs no NVRTC for this.
export PYGPURED_DEVICE=cpu PYGPURED_CACHE_DIR="$work/cache"
check() {
    user/bin/pip install --quiet --no-cache-dir "$@" "$numpy"
    if user/bin/pip freeze | grep ^nvidia; then
        echo "$* brought a wheel that CuPy would load in place of its toolkit" >&2
        exit 1
    fi
    for example in examples/*.py; do user/bin/python -W ignore "$example" >/dev/null; done
    echo "$* runs the examples on $(user/bin/python -V), $(user/bin/pip freeze | grep ^numpy)"
    user/bin/pip uninstall --quiet --yes pygpured
}
check dist/*.whl
check dist/*.tar.gz
check dist/archive.zip
check "git+file://$checkout"
check --editable ./editable
