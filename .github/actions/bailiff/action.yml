name: bailiff
description: Run a build in bailiff's sandbox, and report what it did. Needs a Linux runner.

inputs:
  run:
    description: The shell command to run in the sandbox.
    required: true
  flags:
    description: Flags for `bailiff run`, quoted as for a shell. Nothing in them is expanded.
    default: ""
  verify-flags:
    description: Further flags for `bailiff verify`, such as --deny-attempts.
    default: ""
  anchors:
    description: The file of keys to trust. By default, this runner's own.
    default: ""
  working-directory:
    description: Where the command starts.
    default: .

outputs:
  verdict:
    description: VERIFIED, FAILED or INCOMPLETE. Empty if the run was refused.
    value: ${{ steps.run.outputs.verdict }}
  evidence:
    description: A folder with run.receipt, anchors, report.html, junit.xml and bailiff.sarif.
    value: ${{ steps.run.outputs.evidence }}

runs:
  using: composite
  steps:
    - name: Install bailiff, unless the runner has it
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/install.sh"
    - name: Run in the sandbox
      id: run
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        BAILIFF_RUN: ${{ inputs.run }}
        BAILIFF_FLAGS: ${{ inputs.flags }}
        BAILIFF_VERIFY_FLAGS: ${{ inputs.verify-flags }}
        BAILIFF_ANCHORS: ${{ inputs.anchors }}
      run: bash "$GITHUB_ACTION_PATH/run.sh"
