#include "running/tiles.h"

#ifdef __AVX512F__
#define BNET_KERNELS kAvx512Kernels
#define BNET_WIDTH 8
#elif defined(__AVX2__)
#define BNET_KERNELS kAvx2Kernels
#define BNET_WIDTH 4
#else
#define BNET_KERNELS kPlainKernels
#define BNET_WIDTH 2
#endif

namespace bnet {
namespace {

using std::size_t;

template <size_t Width>
struct Register {
    using Vector [[gnu::vector_size(8 * Width)]] = double;
};

template <>
struct Register<1> {
    using Vector = double;
};

template <class Vector>
BNET_INLINE Vector load(const double* from) {
    Vector values;
    __builtin_memcpy(&values, from, sizeof values);
    return values;
}

template <class Vector>
BNET_INLINE Vector spread(double value) {
    return value - Vector{};
}

// A block of the result that is held in registers: some rows by some vectors of lanes.
template <template <class> class Total, bool Broadcast, size_t Width, size_t Vectors, size_t Rows>
BNET_INLINE void block(const Tile& tile, size_t row, size_t lane) {
    using Vector = typename Register<Width>::Vector;
    double* const result = tile.result + row * tile.row_stride + lane;
    const size_t row_stride = tile.row_stride;
    Total<Vector> totals[Rows * Vectors];
    if (tile.continues) {
#pragma GCC unroll 16
        for (size_t i = 0; i < Rows * Vectors; ++i) {
            const double* from = result + i / Vectors * row_stride + i % Vectors * Width;
            totals[i].add(load<Vector>(from), spread<Vector>(Total<Vector>::kUnit));
        }
    }
    for (size_t level = 0; level < tile.depth; ++level) {
#pragma GCC unroll 16
        for (size_t i = 0; i < Rows * Vectors; ++i) {
            const size_t at = lane + i % Vectors * Width;
            const double* right = tile.right[level] + tile.row_offsets[row + i / Vectors].right;
            totals[i].add(load<Vector>(tile.left[level] + at),
                          Broadcast ? spread<Vector>(*right) : load<Vector>(right + at));
        }
    }
#pragma GCC unroll 16
    for (size_t i = 0; i < Rows * Vectors; ++i) {
        const Vector total = totals[i].total();
        __builtin_memcpy(result + i / Vectors * row_stride + i % Vectors * Width, &total,
                         sizeof total);
    }
}

// Covers the lanes with the widest blocks that fit, and what is left with narrower ones.
template <template <class> class Total, bool Broadcast, size_t Width, size_t Vectors, size_t Rows>
void keep_lanes(const Tile& tile, size_t lane = 0) {
    for (; lane + Width * Vectors <= tile.width; lane += Width * Vectors) {
        size_t row = 0;
        if constexpr (Rows > 1) {
            for (; row + Rows <= tile.rows; row += Rows) {
                block<Total, Broadcast, Width, Vectors, Rows>(tile, row, lane);
            }
        }
        for (; row < tile.rows; ++row) block<Total, Broadcast, Width, Vectors, 1>(tile, row, lane);
    }
    if (lane == tile.width) return;
    if constexpr (Vectors > 1) {
        keep_lanes<Total, Broadcast, Width, Vectors / 2, Rows>(tile, lane);
    } else if constexpr (Width > 1) {
        keep_lanes<Total, Broadcast, Width / 2, 1, Rows>(tile, lane);
    }
}

template <template <class> class Total, bool Broadcast>
void sum_lanes(const Tile& tile) {
    using Vector = typename Register<BNET_WIDTH>::Vector;
    const size_t whole = tile.width / BNET_WIDTH * BNET_WIDTH;
    for (size_t row = 0; row < tile.rows; ++row) {
        double& result = tile.result[row * tile.row_stride];
        Total<Vector> wide;
        Total<double> total;
        for (size_t level = 0; level < tile.depth; ++level) {
            const double* left = tile.left[level];
            const double* right = tile.right[level] + tile.row_offsets[row].right;
            for (size_t lane = 0; lane < whole; lane += BNET_WIDTH) {
                wide.add(load<Vector>(left + lane),
                         Broadcast ? spread<Vector>(*right) : load<Vector>(right + lane));
            }
            for (size_t lane = whole; lane < tile.width; ++lane) {
                total.add(left[lane], right[Broadcast ? 0 : lane]);
            }
        }
        const Vector parts = wide.total();
        for (size_t lane = 0; lane < BNET_WIDTH; ++lane) total.add(parts[lane], total.kUnit);
        if (tile.continues) total.add(result, total.kUnit);
        result = total.total();
    }
}

template <template <class> class Total, size_t Vectors = 1, size_t Rows = 1>
void run(const Tile& tile) {
    if (tile.sums_lanes) {
        tile.broadcast ? sum_lanes<Total, true>(tile) : sum_lanes<Total, false>(tile);
    } else if (tile.broadcast) {
        keep_lanes<Total, true, BNET_WIDTH, Vectors, Rows>(tile);
    } else {
        keep_lanes<Total, false, BNET_WIDTH, Vectors, 1>(tile);
    }
}

void run_tile(Semiring semiring, const Tile& tile) {
    switch (semiring) {
        case Semiring::sum_product:  // as large a block as the registers hold
            return run<SumProduct, BNET_WIDTH == 8 ? 4 : 2, 4>(tile);
        case Semiring::max_product:
            return run<MaxProduct>(tile);
        case Semiring::log_sum:
            return run<LogSum>(tile);
        case Semiring::max_sum:
            return run<MaxSum>(tile);
    }
}

template <template <class> class Total, bool Broadcast, size_t Lanes>
void run_strips(const Strips& strips, const double* left, const double* right, const double* factor,
                double* result) {
    constexpr size_t kWidth = Lanes < BNET_WIDTH ? Lanes : BNET_WIDTH, kVectors = Lanes / kWidth;
    using Vector = typename Register<kWidth>::Vector;
    const Place* place = strips.places;
    do {
        Total<Vector> totals[kVectors];
        const Offsets* term = strips.terms;
        do {
            const double* one = left + place->left + term->left;
            const double* other = right + place->right + term->right;
#pragma GCC unroll 16
            for (size_t i = 0; i < kVectors; ++i) {
                totals[i].add(
                    load<Vector>(one + i * kWidth),
                    Broadcast ? spread<Vector>(*other) : load<Vector>(other + i * kWidth));
            }
        } while (++term != strips.terms_end);
#pragma GCC unroll 16
        for (size_t i = 0; i < kVectors; ++i) {
            const size_t at = place->result + i * kWidth;
            Vector total = totals[i].total();
            if (factor != nullptr) {
                const auto other = load<Vector>(factor + at);
                total = Total<Vector>::kUnit == 1 ? total * other : total + other;
            }
            __builtin_memcpy(result + at, &total, sizeof total);
        }
    } while (++place != strips.places_end);
}

template <template <class> class Total, size_t Lanes = kWidestStrip>
StripKernel strip_of_width(bool broadcast, size_t width) {
    if constexpr (Lanes > 1) {
        if (width < Lanes) return strip_of_width<Total, Lanes / 2>(broadcast, width);
    }
    return broadcast ? run_strips<Total, true, Lanes> : run_strips<Total, false, Lanes>;
}

StripKernel strip_kernel(Semiring semiring, bool broadcast, size_t width) {
    switch (semiring) {
        case Semiring::sum_product:
            return strip_of_width<SumProduct>(broadcast, width);
        case Semiring::max_product:
            return strip_of_width<MaxProduct>(broadcast, width);
        case Semiring::log_sum:
            return strip_of_width<LogSum>(broadcast, width);
        default:
            return strip_of_width<MaxSum>(broadcast, width);
    }
}

}  // namespace

const Kernels BNET_KERNELS{run_tile, strip_kernel};

}  // namespace bnet
