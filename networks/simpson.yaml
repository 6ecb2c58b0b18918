# Simpson's paradox. Those who take the drug recover less often than those who
# do not, 52% against 72%. Yet it helps the mild cases and the severe ones alike.
#
# The severe cases are the likeliest to get the drug, and the least likely to
# recover. Seeing the drug tells of the severity, and giving it does not.
bnet: 2
name: Simpson's paradox
description: Does the drug help? Made-up figures.

nodes:
  Severity:
    table: {mild: 50%, severe: 50%}

  Drug:
    states: [yes, no]
    parents: [Severity]
    table:
      mild:   {yes: 20%}
      severe: {yes: 80%}

  Recovered:
    states: [yes, no]
    parents: [Severity, Drug]
    table:
      mild:   {yes: {yes: 92%}, no: {yes: 82%}}
      severe: {yes: {yes: 42%}, no: {yes: 32%}}

queries:
  Among those who took it:
    target: Recovered
    evidence: {Drug: yes}
    expect: {yes: 52%}

  Among those who did not:
    target: Recovered
    evidence: {Drug: no}
    expect: {yes: 72%}

  If everyone took it:
    target: Recovered
    do: {Drug: yes}
    expect: {yes: 67%}

  If no one did:
    target: Recovered
    do: {Drug: no}
    expect: {yes: 57%}
