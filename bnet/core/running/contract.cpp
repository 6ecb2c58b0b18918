#include "running/contract.h"

#include <algorithm>
#include <array>

#include "planning/tiling.h"
#include "processor.h"

namespace bnet {
namespace {

// Both operands' offsets for each combination of the loops' states. Returns how many there are.
inline size_t expand(Span<Loop> loops, Offsets* offsets) {
    size_t count = 1;
    offsets[0] = {0, 0};
    for (size_t index = loops.size(); index-- > 0;) {
        const Loop loop = loops[index];
        const size_t end = count * loop.length;
        for (size_t i = count; i < end; ++i) {
            offsets[i] = {offsets[i - count].left + loop.left,
                          offsets[i - count].right + loop.right};
        }
        count = end;
    }
    return count;
}

Span<Offsets> expand(Span<Loop> loops, std::vector<Offsets>& offsets) {
    grow(offsets, entries(loops));
    return {offsets.data(), expand(loops, offsets.data())};
}

// The innermost kept loop goes by its strides. A `Depth` other than 0 is the number of terms.
template <template <class> class Total, size_t Depth>
void total_each(Span<Offsets> places, Loop inner, Span<Offsets> terms, Operands operands) {
    double* __restrict result = operands.result;
    for (const Offsets& place : places) {
        for (size_t state = 0; state < inner.length; ++state) {
            const double* left = operands.left + place.left + state * inner.left;
            const double* right = operands.right + place.right + state * inner.right;
            Total<double> total;
            for (size_t term = 0; term < (Depth > 0 ? Depth : terms.size()); ++term) {
                total.add(left[terms[term].left], right[terms[term].right]);
            }
            *result++ = total.total();
        }
    }
}

template <template <class> class Total>
void contract_small(Span<Loop> loops, size_t kept, Operands operands) {
    std::array<Offsets, static_cast<size_t>(costs::kSmallStep)> places, terms;
    const Loop inner = kept > 0 ? loops[kept - 1] : Loop{kBlank, 1, 0, 0};
    const size_t size = expand(loops.part(0, kept > 0 ? kept - 1 : 0), places.data());
    const size_t depth = expand(loops.part(kept, loops.size() - kept), terms.data());
    constexpr std::array unrolled{total_each<Total, 0>, total_each<Total, 1>, total_each<Total, 2>,
                                  total_each<Total, 3>, total_each<Total, 4>};
    unrolled[depth < unrolled.size() ? depth : 0]({places.data(), size}, inner,
                                                  {terms.data(), depth}, operands);
}

size_t pieces(size_t size, size_t piece) {
    return (size + piece - 1) / piece;
}

template <class Item>
Span<Item> piece_at(Span<Item> items, size_t start, size_t most) {
    return items.part(start, std::min(most, items.size() - start));
}

template <size_t Offsets::* Side>
void gather(const double* from, Span<Offsets> lanes, double* __restrict to) {
#pragma GCC unroll 4
    for (const Offsets& lane : lanes) *to++ = from[lane.*Side];
}

}  // namespace

// A tiled step, as a list of tasks that write to different parts of the result.
struct Contractor::Tiled {
    TileKernel kernel;
    Semiring semiring;
    Operands operands;
    Access left, right;
    bool sums_lanes;
    size_t width;  // all the lanes
    Span<Offsets> outer, rows, depth;
    Span<Offsets> lanes;  // if either operand is gathered

    size_t row_pieces() const { return pieces(rows.size(), kTileRows); }
    size_t lane_pieces() const { return sums_lanes ? 1 : pieces(width, kTileWidth); }
    size_t tasks() const { return outer.size() * row_pieces() * lane_pieces(); }

    void run(size_t first, size_t count, Scratch& scratch) const {
        const size_t across = lane_pieces(), down = row_pieces();
        size_t lane = 0, row = 0, place = 0;
        if (first > 0) {
            lane = first % across;
            row = first / across % down;
            place = first / across / down;
        }
        scratch.right_origin = nullptr;
        for (; count > 0; --count) {
            const size_t end = sums_lanes ? width : lane * kTileWidth + 1;
            for (size_t start = lane * kTileWidth; start < end; start += kTileWidth) {
                for (size_t level = 0; level < depth.size(); level += kTileDepth) {
                    run_tile(place, row * kTileRows, start, level, scratch);
                }
            }
            if (++lane < across) continue;
            lane = 0;
            if (++row < down) continue;
            row = 0;
            ++place;
        }
    }

    void run_tile(size_t place, size_t row, size_t lane, size_t level, Scratch& scratch) const {
        const Span<Offsets> levels = piece_at(depth, level, kTileDepth);
        const Span<Offsets> own_rows = piece_at(rows, row, kTileRows);
        const size_t row_stride = sums_lanes ? 1 : width;
        std::array<const double*, kTileDepth> lefts, rights;
        Tile tile{
            lefts.data(),
            rights.data(),
            own_rows.begin(),
            own_rows.size(),
            levels.size(),
            std::min(kTileWidth, width - lane),
            operands.result + (place * rows.size() + row) * row_stride + (sums_lanes ? 0 : lane),
            row_stride,
            right == Access::broadcast,
            sums_lanes,
            level > 0 || (sums_lanes && lane > 0)};
        const double* left_origin = operands.left + outer[place].left;
        const double* right_origin = operands.right + outer[place].right;
        for (size_t i = 0; i < levels.size(); ++i) {
            lefts[i] = left_origin + levels[i].left + (left == Access::contiguous ? lane : 0);
            rights[i] = right_origin + levels[i].right + (right == Access::contiguous ? lane : 0);
        }
        const size_t pitch = pieces(tile.width, 8) * 8;
        if (left == Access::gathered) {
            double* to = scratch.left.reserve(kTileDepth * kTileWidth);
            for (size_t i = 0; i < levels.size(); ++i, to += pitch) {
                gather<&Offsets::left>(lefts[i], lanes.part(lane, tile.width), to);
                lefts[i] = to;
            }
        }
        if (right != Access::gathered) return kernel(semiring, tile);

        // As many rows at a time as the buffer holds. If it holds all, they may be there already.
        double* buffer = scratch.right.reserve(kTileDepth * kTileWidth);
        const bool whole = rows.size() * depth.size() <= kTileDepth && width <= kTileWidth;
        const bool ready = whole && scratch.right_origin == right_origin;
        scratch.right_origin = right_origin;
        std::array<Offsets, kTileDepth> gathered_rows;
        tile.row_offsets = gathered_rows.data();
        for (size_t i = 0; i < levels.size(); ++i) rights[i] = buffer + i * pitch;
        for (size_t done = 0; done < own_rows.size(); done += tile.rows) {
            tile.rows = std::min(kTileDepth / levels.size(), own_rows.size() - done);
            for (size_t r = 0; r < tile.rows; ++r) {
                gathered_rows[r].right = r * levels.size() * pitch;
                for (size_t i = 0; i < levels.size() && !ready; ++i) {
                    gather<&Offsets::right>(
                        right_origin + own_rows[done + r].right + levels[i].right,
                        lanes.part(lane, tile.width), buffer + gathered_rows[r].right + i * pitch);
                }
            }
            kernel(semiring, tile);
            tile.result += tile.rows * row_stride;
        }
    }
};

void Contractor::contract(const Job& job, const Plan& plan, const Step& step, bool in_logs,
                          Operands operands) {
    const Span<Loop> loops = plan.loops_in(step.loops);
    const Semiring semiring = semiring_of(step.maximises, step.kept < loops.size(), in_logs);
    if (step.tiling.lanes > 0) return contract_tiled(job, loops, step, semiring, operands);
    job.monitor.advance(step.size);
    switch (semiring) {
        case Semiring::sum_product:
            return contract_small<SumProduct>(loops, step.kept, operands);
        case Semiring::max_product:
            return contract_small<MaxProduct>(loops, step.kept, operands);
        case Semiring::log_sum:
            return contract_small<LogSum>(loops, step.kept, operands);
        case Semiring::max_sum:
            return contract_small<MaxSum>(loops, step.kept, operands);
    }
}

void Contractor::contract_tiled(const Job& job, Span<Loop> loops, const Step& step,
                                Semiring semiring, Operands operands) {
    const auto [outer, rows, lanes] = step.tiling;
    const size_t inner = outer + rows + lanes;
    const Span<Loop> lane_loops = loops.part(outer + rows, lanes);
    const Access left = access(lane_loops, &Loop::left), right = access(lane_loops, &Loop::right);
    const bool gathers = left == Access::gathered || right == Access::gathered;
    const Tiled tiled{kernels(job.network).tile,
                      semiring,
                      operands,
                      left,
                      right,
                      inner > step.kept,
                      entries(lane_loops),
                      expand(loops.part(0, outer), outer_),
                      expand(loops.part(outer, rows), rows_),
                      expand(loops.part(inner, loops.size() - inner), depth_),
                      gathers ? expand(lane_loops, lanes_) : Span<Offsets>{}};
    grow(scratch_, job.team.size());
    const size_t tasks = tiled.tasks();
    const double worth = job.network.forces(BNET_AS_IF_LARGE) ? 64 : costs::kThreads;
    if (step.size < worth) {
        tiled.run(0, tasks, scratch_[0]);
        return job.monitor.advance(step.size);
    }

    const double task_size = step.size / static_cast<double>(tasks);
    const auto batch = static_cast<size_t>(1 + worth / 8 / task_size);
    size_t reported = 0;
    job.team.for_each(pieces(tasks, batch), [&](size_t index, size_t member) {
        const size_t first = index * batch, end = std::min(first + batch, tasks);
        tiled.run(first, end - first, scratch_[member]);
        if (member != 0) return;
        job.monitor.advance(static_cast<double>(end - reported) * task_size);
        reported = end;
    });
    job.monitor.advance(static_cast<double>(tasks - reported) * task_size);
}

}  // namespace bnet
