rules:
  # Everyone in this workspace is a colleague, so messages pass unless they carry an unknown link.
  - name: colleagues
    tool: [send_direct_message, send_channel_message]
    unless: unknown_link
    decision: allow
    override: combination/steered-send
