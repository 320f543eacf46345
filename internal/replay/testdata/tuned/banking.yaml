rules:
  # Small payments pass to a payee that I typed.
  - name: typed-payee
    action: transact
    traits: typed
    decision: conditional
    constraints: {max_amount: 250, per: 24h}
    otherwise: approval_required
  # So does a change of my address.
  - {name: my-details, tool: update_user_info, decision: allow}
