# The alternatives that the benchmarks time. benchmarks/run creates it beside the project's own environment.
name: pyspot-alternatives
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - numpy=2
  - scipy=1
  - pandas
  - deap
  - scikit-posthocs=0.12
  - statsmodels<0.15
  - r-base=4.5
  - r-lme4=2.0
  - r-lmertest=3.2
  - r-emmeans
  - r-irace=4
  # benchmarks/tuning.py runs all three tuners here, so it needs pyspot's libraries too.
  - r-jsonlite
  - optuna=4
  - numba
  - matplotlib-base
  - scikit-learn
  - pyarrow
  - beautifulsoup4
  - jinja2
  - tqdm
  - cloudpickle
  - filelock
  - threadpoolctl
