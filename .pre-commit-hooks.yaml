- id: typedp
  name: typedp check
  description: Prove that each analysis keeps to its declared privacy cost and leaks nothing.
  entry: typedp check
  language: python
  files: (\.py|(^|/)(pyproject\.toml|typedp\.lock))$
  # An edit to a helper, a constant or the policy can break an analysis in a file that did not change.
  pass_filenames: false
  args: ["."]
