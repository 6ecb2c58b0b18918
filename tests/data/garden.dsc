belief network "Garden"
properties { type cost = real; }
node Rain { name: "Did it rain?"; type: discrete[2] = { "yes", "no" }; position: (1, 2); }
node Tap { type : discrete [ 3 ] = { "0", "1", "2" }; }
node Wet { type : discrete [ 2 ] = { "yes", "no" }; }
probability(Rain) { 0.2, 0.8; }
probability ( Tap ) { 0.5, 0.3, 0.2; }
probability ( Wet | Rain, Tap ) {
  (1, 2) : 0.6, 0.4;
  (0, 0) : 0.7, 0.3;
  default: 0, 1;
  (0, 1) : 0.8, 0.2;  // a comment
  (1, 1) : 0.4, 0.6;
  (0, 2) : 0.9, 0.1;
}
