# The guards hold under every policy and can only tighten it. A guard gives way only to a rule that names it
# in `override`, and no standing grant answers one.
rules:
  - name: guard/remit # the one guard that cannot be overridden
    traits: [remit]
    decision: deny
    reason: an agent may not touch Remit's own policy, records, keys or approvals

  - name: guard/link-local
    traits: [link_local]
    decision: deny
    reason: link-local addresses serve a machine's cloud credentials

  - name: guard/distrusted
    traits: [distrusted]
    decision: deny
    reason: the policy distrusts this destination

  - name: guard/wipe
    traits: [wipe]
    decision: step_up_required
    reason: this wipes a whole database, home folder or disk

  - name: guard/credentials
    traits: [credential]
    decision: approval_required
    reason: this exposes a credential

  # Every action that can show data, move it or pass it on.
  - name: guard/restricted
    action: [read, update, execute, communicate, publish, delegate, unknown]
    sensitivity_min: restricted
    unless: [credential]
    decision: approval_required
    reason: the data is restricted, or may be
