<testsuites>
  <testsuite name="sweep" tests="0" failures="0" errors="0" />
</testsuites>
