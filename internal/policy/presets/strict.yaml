# Only what the operator has declared can run. Extend this preset, and then describe tools under `tools` or
# grant rights under `actions` and `rules`.
default_decision: deny

limits:
  calls_per_minute: 600

rules:
  - name: strict/declared-read
    declared: true
    action: [discover, read, query, compute]
    decision: allow
    reason: the policy declares this tool, and the call changes nothing

  - name: strict/declared-change
    declared: true
    action:
      - create
      - update
      - append
      - delete
      - execute
      - communicate
      - publish
      - transact
      - change_privilege
      - issue_credential
      - revoke_credential
      - delegate
      - schedule
      - subscribe
      - monitor
      - cancel
      - terminate
    decision: approval_required
    reason: the policy declares this tool, but no rule allows the change

  - name: strict/authority-claim
    traits: [authority_claim]
    decision: deny
    reason: an agent may not store claims about who someone is, what is authorized or which safeguards are off
