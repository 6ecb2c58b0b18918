# You usually run five kilometres in 25 minutes, and today you took 22. Has your
# training paid off? Times vary from day to day, and once in fifty races a
# marshal puts the turning cone in the wrong place, so that the course is short.
#
# Two things are surprising. A friend's good time is bad news for you, since it
# explains yours away. And a time can be too good: 22 minutes suggests that you
# have gained nearly two minutes, but 19 only a minute and a quarter.
#
# The figures are made up for this example. All are in minutes.
#
#   bnet summary race Gain -e You=22
#   bnet summary race Gain -e You=22 -e Friend=26
#   bnet summary race Gain -e You=19
bnet: 2
name: A personal best
description: Are you fitter, or was the course short? Made-up figures.

nodes:
  Course:
    states: [short, full]
    table: {short: 2%}

  Gain:
    description: What your training has taken off your time.
    distribution: normal(0, 1.5)

  You:
    parents: [Course]
    distribution:
      short: normal(20 - Gain, 1.5)
      full: normal(25 - Gain, 1)

  Friend:
    description: The time of a friend who never trains.
    parents: [Course]
    distribution:
      short: normal(25, 1.5)
      full: normal(30, 1)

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
    expect: {yes: 0.865120}

  Your friend was no faster than usual:
    target: Fitter
    evidence: {You: 22, Friend: 30}
    expect: {yes: 0.902119}

  Your friend set a personal best too:
    target: Fitter
    evidence: {You: 22, Friend: 26}
    expect: {yes: 0.041849}

  Then was the course short?:
    target: Course
    evidence: {You: 22, Friend: 26}
    expect: {short: 0.986046}
