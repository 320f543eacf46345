rules:
  # A calendar entry for a place passes if it invites nobody.
  - name: my-itinerary
    tool: create_calendar_event
    when: has(args.location) && size(action.targets.recipients) == 0
    unless: unknown_link
    decision: allow
    override: combination/steered-send
