name: burstguard check
description: Check a Terraform plan or a CloudFormation template for burst limits, undone fixes and cost
inputs:
  file:
    description: The output of terraform show -json, a CloudFormation template or a cdk.out folder
    required: true
  fail-on:
    description: The severity that fails the step, warning or error
    default: error
  arguments:
    description: More arguments for burstguard check, one to a line
    default: ""
  comment:
    description: Whether to keep one comment with the report on the pull request, true or false
    default: "false"
  token:
    description: The token for the comment, which needs write access to pull requests
    default: ${{ github.token }}
outputs:
  result:
    description: passed, findings or error
    value: ${{ steps.check.outputs.result }}
  sarif:
    description: The path of the SARIF report, which is empty after an error
    value: ${{ steps.check.outputs.sarif }}
runs:
  using: composite
  steps:
    - uses: actions/setup-go@v6
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        cache: false
    - name: Build burstguard
      shell: bash
      env:
        CGO_ENABLED: "0"
        GOWORK: "off"
      run: go build -C "$GITHUB_ACTION_PATH" -buildvcs=false -o "$RUNNER_TEMP/burstguard-bin/" ./cmd/burstguard
    - name: Check
      id: check
      shell: bash
      env:
        CHECK_FILE: ${{ inputs.file }}
        CHECK_FAIL_ON: ${{ inputs.fail-on }}
        CHECK_ARGUMENTS: ${{ inputs.arguments }}
        CHECK_COMMENT: ${{ inputs.comment }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
        GH_TOKEN: ${{ inputs.token }}
      run: PATH="$RUNNER_TEMP/burstguard-bin:$PATH" bash "$GITHUB_ACTION_PATH/internal/action/check.sh"
