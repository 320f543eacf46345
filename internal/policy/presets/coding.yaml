# For a coding agent: the default policy, and ordinary work inside the workspace passes too.
#
# Allowing builds and tests means running code that the agent wrote. Deleting, installing, pushing and anything
# outside the workspace still ask, as do changes to .git/, CI files, .envrc, .mcp.json and a client's settings.
extends: default

rules:
  - name: coding/edit
    action: [create, update, append]
    traits: [in_workspace]
    unless: [settings, memory, unresolved]
    sensitivity_max: confidential
    otherwise: approval_required
    decision: allow
    reason: this edits the project's own files

  - name: coding/commit
    traits: [commit, in_workspace]
    unless: [unresolved]
    decision: allow
    reason: this only adds to the project's local history

  - name: coding/build
    traits: [build, in_workspace]
    unless: [unresolved]
    decision: allow
    reason: this is a usual way to build or test the project

composition_rules:
  - name: coding/changed-build
    if: [build_definition, build]
    until_approved: build
    decision: approval_required
    reason: the agent has changed what the build runs

  # Where the agent has also written files, combination/secret-build asks.
  - name: coding/build-after-secret
    if: [credential and read, build and not written]
    until_approved: build
    decision: approval_required
    reason: this is the first build since the agent read a secret
