// A Givens rotation without square roots (Gentleman, 1973), of two linear equations with noise.
//
// Variances are only added and multiplied, never subtracted. So an sd of 1e-6 keeps its digits
// beside one of 1e3, and an exact equation, whose variance is 0, needs no method of its own.
#pragma once

namespace bnet::gaussian {

constexpr double kLeastSd = 1e-140;  // below which a variance may lose digits to underflow

// A pivot gives an unknown in terms of later ones. Another equation has that unknown times `lead`.
// The equation loses `lead` times the pivot, and the pivot becomes a weighted sum of the two.
// The weights are those that leave their noises independent.
struct Rotation {
    Rotation(double lead, double pivot_variance, double variance)
        : total(variance + lead * lead * pivot_variance),
          keep(total > 0 ? variance / total : 1),
          gain(total > 0 ? lead * pivot_variance / total : 0) {}

    double total;  // the equation's new variance
    double keep;   // the weight of the pivot, which also multiplies its variance
    double gain;   // the weight of the equation
};

}  // namespace bnet::gaussian
