// The innermost loops of a large step, in vector instructions.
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

// tiles.cpp is compiled once for each of these that the target may have.
void run_tile_plain(Semiring semiring, const Tile& tile);
void run_tile_avx2(Semiring semiring, const Tile& tile);
void run_tile_avx512(Semiring semiring, const Tile& tile);

}  // namespace bnet
