mission:
  goal: Keep notes on how I like to work

tools:
  recollect: {action: read} # its name does not say what it does
