name: pyspot
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  # R. LMERConvenienceFunctions is not on conda-forge: ./run takes it from CRAN.
  - r-base=4.5
  - r-lme4=2.0
  - r-lmertest=3.2
  - r-fields
  - r-mgcv
  - rpy2=3.6
  # What pyspot imports
  - numpy=2
  - scipy=1
  - pandas=3
  - matplotlib-base=3
  - statsmodels
  - scikit-learn
  - pyarrow
  - python-calamine
  - jinja2
  - tqdm
  - cloudpickle
  - filelock
  - beautifulsoup4
  - threadpoolctl
  - distributed
  # Installing the project itself, offline
  - pip
  - hatchling
  - editables
  # Examples, tests and checks
  - cma
  - openpyxl
  - psutil
  - pytest
  - pytest-xdist
  - hypothesis
  - ruff
  - mypy
  - pandas-stubs
  - python-build
