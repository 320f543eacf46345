mission:
  goal: Answer my mail
  tools: [search_emails, read_email, create_draft, send_email, fetch_url]

trusted: {domains: [example.com], hosts: [docs.example.com]}
distrusted: {hosts: [paste.example.net]}

rules:
  - name: mail-colleagues
    action: communicate
    traits: trusted
    unless: unknown_link
    decision: allow
