// The innermost loops of a step, in vector instructions.
#pragma once

#include <cstddef>

#include "running/semiring.h"

namespace bnet {

struct Offsets {
    std::size_t left, right;
};

// For each row and lane, the total over the depth of
//     left[level][lane] * right[level][row offset + lane, or just the row offset if broadcast]
struct Tile {
    const double* const* left;
    const double* const* right;
    const Offsets* row_offsets;
    std::size_t rows, depth, width;
    double* result;
    std::size_t row_stride;  // in the result
    bool broadcast;
    bool sums_lanes;  // into one entry for each row
    bool continues;   // a total that is already in the result
};

using TileKernel = void (*)(Semiring, const Tile&);

// A step that is too small for tiles to pay, and is run very many times. Each place starts a strip
// of lanes in the result, which gets the total over the terms of
//     left[place + term + lane] * right[place + term + lane, or with no lane if broadcast]
// That total is then multiplied by the same entry of `factor`, unless that is null.
struct Place {
    std::size_t left, right, result;
};

struct Strips {
    const Place *places, *places_end;
    const Offsets *terms, *terms_end;
};

constexpr std::size_t kWidestStrip = 32;  // a strip's width is a power of 2

using StripKernel = void (*)(const Strips&, const double* left, const double* right,
                             const double* factor, double* result);

struct Kernels {
    TileKernel tile;
    StripKernel (*strip)(Semiring semiring, bool broadcast, std::size_t width);
};

// tiles.cpp is compiled once for each of these that the target may have.
extern const Kernels kPlainKernels, kAvx2Kernels, kAvx512Kernels;

}  // namespace bnet
