site_name: jelrs
site_description: Jackknife empirical likelihood, the jackknife and the bootstrap
strict: true
theme:
  name: readthedocs
  highlightjs: false
validation:
  omitted_files: warn
  anchors: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            docstring_style: numpy
            docstring_options: {warn_unknown_params: false, warn_missing_types: false}
            show_root_heading: true
            show_source: false
            show_bases: false
            inherited_members: true
            heading_level: 3
nav:
  - Getting started: index.md
  - Which method to use: choosing.md
  - Using it:
      - Data: data.md
      - Your own function: callables.md
      - Results, frames and plots: results.md
      - Weights, clusters and strata: designs.md
      - Time series: time_series.md
      - Screens: screens.md
      - Scaling out: scaling_out.md
      - Memory: memory.md
      - Coming from other packages: migrating.md
  - Methods:
      - JEL and the jackknife: jel.md
      - Calibration: calibration.md
      - Proportions and count data: counts.md
      - The bootstrap: bootstrap.md
  - Statistics:
      - Moments and correlation: statistics/moments.md
      - Ratios and effect sizes: statistics/effect_sizes.md
      - Losses of predictions: statistics/losses.md
      - Quantiles and CDFs: statistics/quantiles.md
      - Diagnostic accuracy: statistics/diagnostics.md
      - A classifier's metrics: statistics/classification.md
      - Ranking metrics: statistics/ranking.md
      - Spread and inequality: statistics/inequality.md
      - Risk measures: statistics/risk.md
      - Ranks and copulas: statistics/ranks.md
      - U-statistics: statistics/u_statistics.md
      - Regression: statistics/regression.md
      - PLS and PCA: statistics/projection.md
      - Equations and likelihood: statistics/equations.md
      - Censored data: statistics/survival.md
      - High-dimensional means: statistics/high_dimensional.md
  - Performance: performance.md
  - Coverage: coverage.md
  - API reference: api.md
  - Architecture: architecture.md
