version: "2"

run:
  tests: true

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocritic
    - intrange
    - nilnesserr
    - nolintlint
    - reassign
    - revive
    - unconvert
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    # Imports run down the table of folders in docs/internals/architecture.md, never up. Each rule is by folder,
    # so a new package needs no line here.
    depguard:
      rules:
        pure:
          files:
            - "**/shared/{bucket,settings}/**"
            - "**/shared/internal/{model,decide}/**"
            - "**/shared/internal/family/*.go"
            - "**/shared/internal/family/*/*.go"
            - "**/shared/internal/cleanup/zombie/**"
            - "!**/shared/internal/family/all/**"
            - "!**/generate*/**"
            - "!$test"
          deny:
            - {pkg: github.com/aws/, desc: pure code is given facts and returns values}
            - {pkg: log, desc: pure code is given facts and returns values}
            - {pkg: net/http, desc: pure code is given facts and returns values}
            - {pkg: github.com/burstguard/burstguard/shared/internal/aws/, desc: pure code is given facts and returns values}
            - {pkg: github.com/burstguard/burstguard/shared/internal/store/, desc: pure code is given facts and returns values}
            - {pkg: github.com/burstguard/burstguard/shared/internal/output/, desc: pure code is given facts and returns values}
            - {pkg: github.com/burstguard/burstguard/shared/internal/engine/, desc: pure code is given facts and returns values}
        model:
          files:
            - "**/shared/internal/model/**"
            - "!$test"
          deny:
            - {pkg: github.com/burstguard/burstguard/shared/internal/decide/, desc: the model is below the decisions}
        below-families:
          files:
            - "**/shared/{bucket,settings}/**"
            - "**/shared/internal/{model,decide,aws,store,output,engine}/**"
            - "!$test"
          deny:
            - {pkg: github.com/burstguard/burstguard/shared/internal/family/, desc: only the contract is known below the families}
            - {pkg: github.com/burstguard/burstguard/shared/internal/cleanup/, desc: only the contract is known below the families}
        edges:
          files:
            - "**/shared/internal/{aws,store,input,output}/**"
            - "!$test"
          deny:
            - {pkg: github.com/burstguard/burstguard/shared/internal/engine/, desc: the edges are below the engine}
        families:
          files:
            - "**/shared/internal/family/**"
            - "!$test"
          deny:
            - {pkg: github.com/burstguard/burstguard/shared/internal/cleanup/, desc: a family knows nothing of sweeps}
        below-workflows:
          files:
            - "**/shared/{bucket,settings}/**"
            - "**/shared/internal/{model,decide,aws,store,input,output,engine,family,cleanup}/**"
            - "!$test"
          deny:
            - {pkg: github.com/burstguard/burstguard/shared/internal/workflow/, desc: imports run from the workflows down}
            - {pkg: github.com/burstguard/burstguard/shared/internal/tool/, desc: imports run from the workflows down}
        below-entry-points:
          files:
            - "**/shared/{bucket,settings,internal}/**"
            - "!$test"
          deny:
            - {pkg: github.com/burstguard/burstguard/shared/app, desc: only a main imports an entry point}
            - {pkg: github.com/burstguard/burstguard/shared/cli, desc: only a main imports an entry point}
        not-in-functions:
          files:
            - "**/functions/**"
            - "**/shared/{app,bucket,settings}/**"
            - "**/shared/internal/{model,decide,aws,store,engine,family,cleanup,workflow}/**"
            - "**/shared/internal/input/{trigger,yamlfile,textfile,typo}/**"
            - "**/shared/internal/output/notify/**"
            - "!$test"
          deny:
            - {pkg: github.com/burstguard/burstguard/shared/internal/sim, desc: no function links this}
            - {pkg: github.com/burstguard/burstguard/shared/internal/tool/, desc: no function links this}
            - {pkg: github.com/burstguard/burstguard/shared/internal/test/, desc: no function links this}
            - {pkg: github.com/burstguard/burstguard/shared/internal/output/html, desc: no function links this}
            - {pkg: github.com/invopop/jsonschema, desc: no function links this}
        cdk-only-in-infra:
          files: ["$all", "!**/infra/**"]
          deny:
            - {pkg: github.com/aws/aws-cdk-go, desc: &cdk only infra imports the CDK}
            - {pkg: github.com/aws/constructs-go, desc: *cdk}
            - {pkg: github.com/aws/jsii-runtime-go, desc: *cdk}
            - {pkg: github.com/cdklabs/, desc: *cdk}
            - {pkg: github.com/burstguard/burstguard/infra, desc: *cdk}
        independent-simulator:
          files: ["**/shared/internal/sim/**", "!$test"]
          deny:
            - {pkg: github.com/burstguard/burstguard/shared/bucket, desc: a wrong formula must not confirm itself}
            - {pkg: github.com/burstguard/burstguard/shared/internal/model/commitment, desc: the bill checks the planner}
  exclusions:
    presets: [std-error-handling]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt]
