<testsuites>
  <testsuite name="sweep" tests="4" failures="0" errors="0">
    <testcase classname="lookahead" name="finish_rate">
      <system-out>finished 2 of 2; the least share is 1</system-out>
    </testcase>
    <testcase classname="lookahead" name="cones">
      <system-out>hit 0 cones a race; the most is 0.1</system-out>
    </testcase>
    <testcase classname="fuzzy" name="finish_rate">
      <system-out>finished 2 of 2; the least share is 1</system-out>
    </testcase>
    <testcase classname="fuzzy" name="cones">
      <system-out>hit 0 cones a race; the most is 0.1</system-out>
    </testcase>
  </testsuite>
</testsuites>
