# A car is behind one of three doors. You pick a door. The host, who knows where
# the car is, opens one of the other two, and never shows the car. Should you
# switch to the door that is left?
#
# Yes: that wins two times in three. The host's choice tells you nothing about
# your own door, and a great deal about the other one.
#
#   bnet query monty_hall Car -e Pick=a -e Opened=c
bnet: 2
name: Monty Hall
description: Should you switch doors?

nodes:
  Car:
    description: The door that hides the car
    states: [a, b, c]
    table: uniform

  Pick:
    description: The door that you pick
    states: [a, b, c]
    table: uniform

  Opened:
    description: The door that the host opens
    states: [a, b, c]
    parents: [Car, Pick]
    table:  # by Car, then Pick
      a:
        a: {b: 1/2, c: 1/2}  # he has a choice only if you picked the car
        b: {c: 1}
        c: {b: 1}
      b:
        a: {c: 1}
        b: {a: 1/2, c: 1/2}
        c: {a: 1}
      c:
        a: {b: 1}
        b: {a: 1}
        c: {a: 1/2, b: 1/2}

queries:
  You pick a, and the host opens c:
    target: Car
    evidence: {Pick: a, Opened: c}
    expect: {a: 1/3, b: 2/3, c: 0}

  If a gust of wind blows c open, and it is empty, switching gains nothing:
    target: Car
    evidence: {Pick: a, Car: [a, b]}
    expect: {a: 1/2, b: 1/2}
