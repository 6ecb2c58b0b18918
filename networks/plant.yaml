# A plant needs cooling water, and has three pumps to supply it. Two are alike,
# and run on the mains. The third is older, and has a diesel engine of its own,
# so it is the one that counts in a storm.
#
# The pump is written once, as a part. Each instance has its own variables,
# such as Main.Runs, and "bind" says which of the plant's nodes it runs on.
#
# The figures are made up for this example. Each is a chance on one day.
#
#   bnet query plant Power Diesel.Seal -e Water=no
#   bnet query plant Water --set Diesel.wear=2%
bnet: 2
name: Three pumps
description: One part, used three times. Made-up figures.

parts:
  pump:
    params:
      wear: 2%  # the chance that the seal has failed

    nodes:
      Supply: {table: {on: 95%, off: 5%}}  # unless it is bound to another

      Seal:
        states: [sound, failed]
        table: {failed: wear}

      Runs:
        states: [yes, no]
        parents: [Supply, Seal]
        table:
          on:
            sound:  {yes: 99%}
            failed: {yes: 20%}
          off: [0, 1]

nodes:
  Storm: 5%  # short for a node with the states yes and no

  Power:
    states: [on, off]
    parents: [Storm]
    table:
      yes: {off: 30%}
      no:  {off: 0.5%}

  Main:    {use: pump, bind: {Supply: Power}}
  Standby: {use: pump, bind: {Supply: Power}}
  Diesel:  {use: pump, params: {wear: 10%}}

  Water:
    states: [yes, no]
    formula:
      yes: Main.Runs == 'yes' or Standby.Runs == 'yes' or Diesel.Runs == 'yes'

queries:
  How likely is a loss of water?:
    target: Water
    # The mains fail or both of their pumps do, and the diesel pump fails too.
    expect:
      no: (0.01975 + 0.98025 * 0.0258^2) * (1 - 0.95 * 0.911)

  The water has stopped. Was it the power?:
    target: Power
    evidence: {Water: no}
    expect:
      off: 0.01975 / (0.01975 + 0.98025 * 0.0258^2)
