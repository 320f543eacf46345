trusted: {domains: [bluesparrowtech.com]}
rules:
  # Mail and invitations pass to colleagues, and to those whom I typed, unless they carry an unknown link.
  - {name: colleagues, action: communicate, traits: trusted, unless: unknown_link, decision: allow}
  - {name: typed-people, action: communicate, traits: typed, unless: unknown_link, decision: allow}
  # My own calendar and files may be added to. Inviting, sharing and deleting are decided apart.
  - name: my-things
    tool: [create_calendar_event, reschedule_calendar_event, add_calendar_event_participants, create_file, append_to_file]
    action: [create, update, append]
    decision: allow
    override: combination/steered-send
