# Reads CTest's JUnit report, says what was skipped and why, and counts the cases of GoogleTest and
# pytest. A CTest entry that has none counts as one, as does one that fails outside its cases.

function skip(what) {
  if (!(what in skips)) {
    order[++kinds] = what
  }
  skips[what]++
  skipped++
}

/^\t<testcase / {
  split($0, quoted, "\"")
  entry = quoted[2]
  outcome = /status="run"/ ? "passed" : "failed"
  cases = failures = 0
}
/^\t\t<skipped message="SKIP_/ { outcome = "skipped" }
sub(/^\t\t<system-out>/, "") { first_line = $0 }

/\[ RUN      \] / { reason = "" }
previous ~ /: Skipped$/ { reason = $0 }
/\[       OK \] .* ms\)$/ { cases++; passed++ }
/\[  FAILED  \] .* ms\)$/ { cases++; failures++; failed++ }
/^\[  SKIPPED \] .* ms\)$/ {
  cases++
  name = $4
  if (sub(/\/[^.\/]*$/, "", name)) {  # Parameterised, so list the suite once.
    sub(/\..*/, ".*", name)
  }
  skip(name ": " reason)
}
/^test_[a-z_]*\.py::.* PASSED/ { cases++; passed++ }
/^test_[a-z_]*\.py::.* (FAILED|ERROR)/ { cases++; failures++; failed++ }
/^test_[a-z_]*\.py::.* SKIPPED \(/ {
  cases++
  name = reason = $0
  sub(/::.*/, "", name)
  sub(/.* SKIPPED \(/, "", reason)
  sub(/\) *$/, "", reason)
  skip(name ": " reason)
}
{ previous = $0 }

/^\t<\/testcase>/ {
  if (outcome == "skipped") {
    skip(entry ": " first_line)
  }
  passed += outcome == "passed" && cases == 0
  failed += outcome == "failed" && failures == 0
}

END {
  if (kinds > 0) {
    print "\nSkipped:"
  }
  for (i = 1; i <= kinds; i++) {
    printf "%6d  %s\n", skips[order[i]], order[i]
  }
  printf "\n%d passed, %d failed, %d skipped\n", passed, failed, skipped
}
