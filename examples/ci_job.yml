# For GitHub Actions: save it in .github/workflows/. For a colcon workspace, run in a ROS image,
# and build and source the workspace before the sweep.
name: race
on: [pull_request]
jobs:
  race:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: ./run sweep examples/ci_sweep.yaml --out gate
      - if: always()
        uses: actions/upload-artifact@v4
        with: {name: gate, path: gate}  # junit.xml, results.csv and the failures' run folders
