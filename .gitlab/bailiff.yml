# Extend .bailiff and set BAILIFF_RUN; docs/ci.md has an example.
# The runner needs bailiff installed, and must allow user namespaces.
.bailiff:
  variables:
    BAILIFF_FLAGS: ""
    BAILIFF_VERIFY_FLAGS: ""
  script:
    - |
      # The flags are split at spaces, and their patterns are bailiff's to match.
      set -f
      evidence=$(mktemp -d)
      if [ -n "${BAILIFF_ANCHORS:-}" ]; then cp "$BAILIFF_ANCHORS" "$evidence/anchors"; else bailiff keys export >"$evidence/anchors"; fi
      status=0
      bailiff run --receipt "$evidence/run.receipt" $BAILIFF_FLAGS -- sh -ec "${BAILIFF_RUN:?set it to the command}" || status=$?
      if [ -s "$evidence/run.receipt" ]; then
        bailiff verify --anchors "$evidence/anchors" $BAILIFF_VERIFY_FLAGS --junit "$evidence/junit.xml" "$evidence/run.receipt" || status=$((status ? status : $?))
        bailiff report --anchors "$evidence/anchors" $BAILIFF_VERIFY_FLAGS "$evidence/run.receipt" >"$evidence/report.html"
      fi
      # Artifacts must lie in the checkout, where the command could have left a folder of this name.
      rm -rf bailiff-evidence
      mv "$evidence" bailiff-evidence
      exit "$status"
  artifacts:
    when: always
    paths: [bailiff-evidence/]
    reports:
      junit: bailiff-evidence/junit.xml
