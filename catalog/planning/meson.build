sources += files(
  'explorer.c',
  'manifests.c',
  'planner.c',
  'plans.c',
  'tally.c',
  'ticket.c',
)
