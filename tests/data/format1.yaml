bnet: 1
name: Every feature
description: "A network that uses all of format 1: later versions must open it."

params:
  p: 20%
  q: 1 - p
  calls: 3
  hit rate: 3/4

nodes:
  Rain:
    label: Did it rain?
    description: Overnight
    table: {yes: p, no: q}

  Tap:
    states: [0, 1.0, "(1, 2]"]
    state_labels: {0: Shut}
    table: [0.333, 0.333, 0.333]

  Wet:
    states: [yes, no]
    parents: [Rain, Tap]
    table:  # by Rain, then Tap
      yes: [9e-1, 0.1]
      no:
        0:    {no: 1}
        else: {yes: 2^-1}

  Cloud:
    states: [yes, no]
    parents: [Rain]
    overall: {yes: 40%}
    table:
      yes: {yes: 1}
      no:  solve

  Call:
    repeat: calls
    states: [yes, no]
    parents: [Rain]
    table:
      yes: {yes: "`hit rate`"}
      no:  {yes: 1/4}

  Note:
    repeat: calls
    states: [yes, no]
    parents: [Call]
    table:
      yes: {yes: 1}
      no:  {no: 1}

  Mud:
    states: [none, some, deep]
    noisy_max:
      leak: {some: 10%}
      causes:
        Rain:
          yes: {deep: 50%}
        Wet:
          yes: {some: 50%}

  Slip:
    states: [yes, no]
    noisy_max:
      order: strongest first
      causes:
        Mud:
          deep: {yes: 30%}

  Depth:
    range: {from: 0, to: 2, bins: 4}
    density: 2 - Depth

  Age:
    range:
      edges:   [0, 18, 65, 120]
      outside: nearest
    table: [20%, 60%, 20%]

  Flood:
    states: [yes, no]
    parents: [Depth]
    formula: {yes: "min(Depth, 1) * (Depth > 1/2)"}

decisions:
  Boots:
    description: Wear them or not
    parents: [Rain, Depth]
    utility:  # by Rain, then Depth
      wear: -1
      skip: {yes: -6 * Depth, no: 0}

queries:
  Numeric:
    target: Flood
    evidence: {Depth: 0.5..1.5, Age: 130}
    expect: {yes: 27/32}

  Decision:
    decision: Boots
    expect: {wear: -1, skip: -1.2 * 11/16}

  Nested:
    target: Wet
    expect: {yes: 0.18 + 0.8/3}

  Solved:
    target: Cloud
    evidence: {Rain: no}
    expect: {yes: 1/4}
    tolerance: 1e-12

  Repeated:
    target: Rain
    evidence:
      Note: {yes: 2}
    expect: {yes: 9/13}

  Soft:
    target: [Rain, Tap]
    evidence:
      Tap: [0, 1.0]
    likelihood:
      Rain: {yes: 4, no: 1}
    expect:
      yes: {0: 1/4}

  Noisy:
    target: Mud
    do: {Rain: yes, Wet: yes}
    expect: {none: 0.225, deep: 1/2}

  Other params:
    target: Slip
    params: {p: 1/3}
    expect: {yes: 0.05}
