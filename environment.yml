# micromamba create -f environment.yml && micromamba activate hashlab
name: hashlab
channels:
  - conda-forge
dependencies:
  - python>=3.11
  - pip
  - anywidget>=0.9
  - bokeh>=3.7,<3.10
  - cachetools>=5.3
  - filelock>=3.13
  - h5py>=3.11
  - ipywidgets>=8.1
  - jinja2>=3.1
  - jupyterlab>=4.2
  - lazy-loader>=0.4
  - mlxtend>=0.23
  - numba>=0.61,<0.69
  - numpy>=2.0
  - opentsne>=1.0.2
  - pandas>=2.2
  - panel>=1.9,<1.10
  - pillow>=11.3
  - pillow-heif>=1.0
  - platformdirs>=4
  - plotly>=6
  - pooch>=1.8
  - pyarrow>=16
  - python-xxhash>=3.4
  - requests>=2.32
  - safetensors>=0.4
  - scikit-learn>=1.6
  - scipy>=1.13
  - threadpoolctl>=3.5
  - tqdm>=4.66
  - typer>=0.16
  - pip:
      - -e .
