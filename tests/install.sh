#!/bin/sh
# Installs the last commit as a wheel, as an sdist and from git, and runs the examples elsewhere.
#   tests/install.sh PYTHON NUMPY_REQUIREMENT      with pyproject-build on PATH
set -eu
checkout=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
git clone --quiet "$checkout" source
"$1" -m venv user
user/bin/pip install --quiet "$2" 'dask[array]'
pyproject-build --sdist --outdir dist source >/dev/null
user/bin/pip wheel --quiet --no-deps --wheel-dir dist ./source
mv source/examples . && rm -rf source

export PYGPURED_CACHE_DIR="$work/cache"
for package in dist/*.whl dist/*.tar.gz "git+file://$checkout"; do
    user/bin/pip install --quiet --no-cache-dir "$package" "$2"
    for example in examples/*.py; do user/bin/python -W ignore "$example" >/dev/null; done
    echo "$package runs the examples on $(user/bin/python -V), $(user/bin/pip freeze | grep ^numpy)"
    user/bin/pip uninstall --quiet --yes pygpured
done
