- id: derive-check
  name: derive check
  description: Find wrong steps in the mathematics of LaTeX, Markdown and notebooks
  entry: derive check --allow-empty
  language: python
  files: '(?i)\.(tex|rnw|md|markdown|qmd|rmd|ipynb)$'
  # derive spreads the files over the cores itself.
  require_serial: true
