#!/usr/bin/env bash
# The GitHub Action's check. action.yml gives it its inputs in the environment.
# It exits 0 if the check passes, 1 on findings, and 2 if nothing could be checked.
set -euo pipefail

marker='<!-- burstguard-check -->'
work=$(mktemp -d "$RUNNER_TEMP/burstguard.XXXXXX")
report=$work/report.md
sarif=$work/burstguard.sarif

arguments=(--fail-on "$CHECK_FAIL_ON")
while read -r argument; do
  if [[ -n $argument ]]; then
    arguments+=("$argument")
  fi
done <<<"$CHECK_ARGUMENTS"

# check FORMAT OUTPUT sets the result. A failure such as a denied call also exits 1, but writes no report.
check() {
  local status=0
  burstguard check --format "$1" "${arguments[@]}" -- "$CHECK_FILE" >"$2" 2>"$work/stderr" || status=$?
  if [[ $status == 0 ]]; then
    result=passed
  elif [[ $status == 1 && -s $2 ]]; then
    result=findings
  else
    result=error
  fi
}

# comment updates the one that starts with the marker, or else adds one. A reply that quotes the marker is left alone.
comment() {
  local issues=repos/$GITHUB_REPOSITORY/issues ids
  { echo "$marker"; sed "/^$marker\$/d" "$report"; } >"$work/comment.md"
  ids=$(gh api --paginate "$issues/$PULL_REQUEST/comments" --jq ".[] | select(.body | startswith(\"$marker\")) | .id") ||
    return
  if [[ -n $ids ]]; then
    gh api --silent --method PATCH "$issues/comments/${ids%%$'\n'*}" --field "body=@$work/comment.md"
  else
    gh api --silent --method POST "$issues/$PULL_REQUEST/comments" --field "body=@$work/comment.md"
  fi
}

if [[ $CHECK_COMMENT != true && $CHECK_COMMENT != false ]]; then
  echo "result=error" >>"$GITHUB_OUTPUT"
  echo "::error title=burstguard::The input comment must be true or false."
  exit 2
fi

check sarif "$sarif"
if [[ $result != error ]]; then
  check markdown "$report"
fi
# The prefix keeps text from the checked file from being read as a workflow command.
sed 's/^/> /' "$work/stderr" >&2

echo "result=$result" >>"$GITHUB_OUTPUT"
if [[ $result == error ]]; then
  # This replaces an earlier report, which would otherwise pass for that of the present commit.
  echo "burstguard could not check this change. The job's log has the cause." >"$report"
else
  echo "sarif=$sarif" >>"$GITHUB_OUTPUT"
fi
cat "$report" >>"$GITHUB_STEP_SUMMARY"

if [[ $CHECK_COMMENT == true && -n $PULL_REQUEST ]]; then
  comment || echo "::warning title=burstguard::No comment was written. It needs pull-requests: write, which forks lack."
fi

case $result in
findings)
  echo "::error title=burstguard::The check has findings. They are in the job's summary."
  exit 1
  ;;
error)
  echo "::error title=burstguard::Nothing was checked. The cause is above."
  exit 2
  ;;
esac
