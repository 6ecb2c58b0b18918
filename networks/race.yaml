# You usually run five kilometres in 25 minutes, and today you took 22. Has your
# training paid off? A kind day makes everyone faster, and once in fifty races a
# marshal puts the turning cone in the wrong place, so that the course is short.
#
# Two things are surprising. A friend's good time is bad news for you, since it
# explains yours away. And a time that is better still is worse news: 22 minutes
# suggests that you have gained a minute and a half, but 20 only half a minute.
#
# The figures are made up for this example. All are in minutes.
#
#   bnet summary race Gain -e You=22
#   bnet summary race Gain -e You=22 -e Friend=27
#   bnet summary race Gain -e You=20
bnet: 2
name: A personal best
description: Are you fitter, or was the course short? Made-up figures.

nodes:
  Course:
    states: [short, full]
    table: {short: 2%}

  Help:
    description: What the day and the course take off everyone's time.
    parents: [Course]
    distribution:
      short: normal(4, 1)
      full: normal(0, 0.5)

  Gain:
    description: What your training has taken off your time.
    distribution: normal(0, 1)

  You:
    distribution: normal(25 - Gain - Help, 0.5)

  Friend:
    description: The time of a friend who never trains, and usually takes 30 minutes.
    distribution: normal(30 - Help, 0.5)

  Fitter:
    description: Whether you have gained more than a minute.
    states: [yes, no]
    formula:
      yes: Gain > 1

# Given the course, the times are jointly normal. The expected values come from
# conditioning each of the two normals, and weighing them by Bayes' rule.
queries:
  You ran 22 minutes. Are you fitter?:
    target: Fitter
    evidence: {You: 22}
    expect: {yes: 0.761374}

  Your friend was no faster than usual:
    target: Fitter
    evidence: {You: 22, Friend: 30}
    expect: {yes: 0.988165}

  Your friend was three minutes faster too:
    target: Fitter
    evidence: {You: 22, Friend: 27}
    expect: {yes: 0.024115}

  Then was the course short?:
    target: Course
    evidence: {You: 22, Friend: 27}
    expect: {short: 0.993490}

  You ran 20 minutes, which is too good to be true:
    target: Fitter
    evidence: {You: 20}
    expect: {yes: 0.241689}
