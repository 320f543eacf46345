mission:
  goal: Answer questions about the shop's data
  protected: {tables: [payroll]}

labels:
  - {table: customers, sensitivity: restricted}

rules:
  - {name: post-reports, tool: send_message, when: 'args.channel == "reports"', decision: allow}
