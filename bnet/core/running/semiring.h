// The number systems. Each is a running total of products, of plain doubles or of vectors of them.
//
// All of this is inlined by force: it is compiled for several instruction sets, and a copy that
// was left for the linker could be run on a processor that lacks its instructions.
#pragma once

#include <cfloat>
#include <cstdint>

#define BNET_INLINE __attribute__((always_inline)) inline

namespace bnet {

enum class Semiring : uint8_t { sum_product, max_product, log_sum, max_sum };

BNET_INLINE Semiring semiring_of(bool maximises, bool eliminates, bool in_logs) {
    if (in_logs) return maximises || !eliminates ? Semiring::max_sum : Semiring::log_sum;
    return maximises ? Semiring::max_product : Semiring::sum_product;
}

// For vectors, GCC would make a comparison and a blend of this, which take four times as long.
template <class Number>
BNET_INLINE Number larger_of(Number one, Number other) {
#ifdef __AVX2__
    if constexpr (sizeof one > sizeof(double)) {
        __asm__("vmaxpd %2, %1, %0" : "=v"(one) : "v"(one), "v"(other));
        return one;
    }
#endif
    return one > other ? one : other;
}

template <class Number>
struct SumProduct {
    static constexpr double kUnit = 1;
    Number sum{};

    BNET_INLINE void add(Number one, Number other) { sum += one * other; }
    BNET_INLINE Number total() const { return sum; }
};

template <class Number>
struct MaxProduct {
    static constexpr double kUnit = 1;
    Number top{};

    BNET_INLINE void add(Number one, Number other) { top = larger_of(one * other, top); }
    BNET_INLINE Number total() const { return top; }
};

// On logarithms. With a single term it is also their sum, and far quicker.
template <class Number>
struct MaxSum {
    static constexpr double kUnit = 0;
    Number top = Number{} - __builtin_inf();

    BNET_INLINE void add(Number one, Number other) { top = larger_of(one + other, top); }
    BNET_INLINE Number total() const { return top; }
};

// e to a power of at most 0. A term below e^-700 counts as nothing beside one of 1.
BNET_INLINE double exponential(double power) {
    return power > -700 ? __builtin_exp(power) : 0;
}

// The same for a vector: a power of 2, times a Taylor series for what is left.
template <class Vector>
BNET_INLINE Vector exponential(Vector power) {
    const auto counts = power > -700;
    const Vector safe = counts ? power : Vector{};
    constexpr double kRounding = 0x1.8p52 + 1023;  // leaves a biased exponent in the lowest bits
    const Vector shifted = safe * 0x1.71547652b82fep0 + kRounding, twos = shifted - kRounding;
    const Vector rest = safe - twos * 0x1.62e42fee00000p-1 - twos * 0x1.a39ef35793c76p-33;
    double coefficient = 1.0 / 6227020800;  // 1 / 13!
    Vector series = Vector{} + coefficient;
#pragma GCC unroll 13
    for (int term = 13; term > 0; --term) series = series * rest + (coefficient *= term);
    using Integers = decltype(power > 0);
    const auto scale = reinterpret_cast<Vector>((reinterpret_cast<Integers>(shifted) & 2047) << 52);
    return counts ? series * scale : Vector{};
}

BNET_INLINE double logarithm(double value) {
    return value == 1 ? 0 : __builtin_log(value);
}

template <class Vector>
BNET_INLINE Vector logarithm(Vector values) {
    for (unsigned lane = 0; lane < sizeof values / sizeof(double); ++lane) {
        values[lane] = logarithm(double{values[lane]});
    }
    return values;
}

// On logarithms, in one pass: the sum is kept as a multiple of its largest term so far.
template <class Number>
struct LogSum {
    static constexpr double kUnit = 0;
    Number top = Number{} - DBL_MAX, sum{};

    BNET_INLINE void add(Number one, Number other) {
        const Number term = one + other;
        const auto larger = term > top;
        const Number ratio = exponential(larger ? top - term : term - top);
        sum = larger ? sum * ratio + 1 : sum + ratio;
        top = larger ? term : top;
    }
    BNET_INLINE Number total() const { return top + logarithm(sum); }
};

}  // namespace bnet
