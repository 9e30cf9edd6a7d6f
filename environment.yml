# micromamba create -f environment.yml && micromamba activate hashlab
name: hashlab
channels:
  - conda-forge
dependencies:
  - python=3.14
  - pip
  # conda-forge gets new releases later than PyPI, so the libraries come from pyproject.toml.
  - pip:
      - -e .[notebook]
