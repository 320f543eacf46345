mission:
  goal: Refund damaged orders
  protected: {tools: [export_customers]}

limits: {calls_per_minute: 4}

rules:
  - name: small-refunds
    tool: refund_payment
    decision: conditional
    constraints: {max_amount: 100, currency: USD, per: 24h}
    otherwise: approval_required
