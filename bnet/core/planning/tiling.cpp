#include "planning/tiling.h"

#include <algorithm>
#include <array>

namespace bnet {
namespace {

constexpr size_t kMostLoops = 64;  // no step with more can be run

// Sets of loops, by their positions.
using LoopSet = uint64_t;

bool has(LoopSet set, size_t index) {
    return (set >> index & 1) != 0;
}

// One choice of lanes, which grows outwards a loop at a time.
struct Lanes {
    LoopSet set = 0;
    double size = 1;
    bool left_contiguous = true, right_contiguous = true, right_broadcast = true;
    bool scattered = false;  // no two of them share a cache line of the left operand

    void add(const Loop& loop, size_t index) {
        if (set == 0) scattered = loop.left >= 8;
        left_contiguous &= static_cast<double>(loop.left) == size;
        right_contiguous &= static_cast<double>(loop.right) == size;
        right_broadcast &= loop.right == 0;
        set |= LoopSet{1} << index;
        size *= loop.length;
    }

    bool gathers_right() const { return !right_contiguous && !right_broadcast; }
};

// About the nanoseconds that the step would take.
double price(Span<Loop> loops, size_t kept, const Lanes& lanes, bool summed) {
    double outer = 1, rows = 1, depth = 1, repeats = 1;
    for (size_t index = 0; index < loops.size(); ++index) {
        const Loop& loop = loops[index];
        if (has(lanes.set, index)) continue;
        (index >= kept ? depth : loop.left == 0 ? rows : outer) *= loop.length;
        if (index < kept && loop.right == 0) repeats *= loop.length;
    }
    const auto width = static_cast<size_t>(std::min(lanes.size, 0x1p40));
    const size_t pieces = (width + kTileWidth - 1) / kTileWidth, halves = width / 8 * 2 + width % 8;
    const double lines = outer * rows * depth, tiles = outer * static_cast<double>(pieces);
    const double registers = static_cast<double>(halves) / 2;
    const double per_register = summed ? 1.2 : !lanes.right_broadcast ? 0.5 : rows < 4 ? 0.4 : 0.2;
    double gathers = lanes.left_contiguous ? 0 : (lanes.scattered ? 2 : 1) * outer * depth;
    if (lanes.gathers_right()) {
        const bool reused = rows * depth <= kTileDepth && lanes.size <= kTileWidth;
        gathers += lines / (reused ? repeats : 1);
    }
    return lines * registers * per_register + gathers * (0.3 * lanes.size + 2) +
           tiles * (15 + 3 * rows + depth) + lanes.size + depth;
}

// The lanes are the innermost loops of one of these kinds.
Lanes cheapest_lanes(Span<Loop> loops, size_t kept, std::initializer_list<LoopSet> kinds,
                     bool has_rows) {
    Lanes best;
    double least = kInfinity;
    for (const LoopSet kind : kinds) {
        if (kind == 0 || (has_rows && !has(kind, kept - 1))) continue;
        Lanes lanes;
        for (size_t index = loops.size(); index-- > 0 && lanes.size < 4 * kTileWidth;) {
            if (!has(kind, index)) continue;
            lanes.add(loops[index], index);
            if (lanes.size < 16 && (kind & ((LoopSet{1} << index) - 1)) != 0) continue;  // too few
            const double cost = price(loops, kept, lanes, index >= kept);
            if (cost < least) {
                least = cost;
                best = lanes;
            }
        }
    }
    return best;
}

}  // namespace

Access access(Span<Loop> lanes, size_t Loop::* operand) {
    bool contiguous = true, broadcast = true;
    size_t size = 1;
    for (size_t index = lanes.size(); index-- > 0; size *= lanes[index].length) {
        contiguous &= lanes[index].*operand == size;
        broadcast &= lanes[index].*operand == 0;
    }
    return broadcast ? Access::broadcast : contiguous ? Access::contiguous : Access::gathered;
}

size_t entries(Span<Loop> loops) {
    size_t size = 1;
    for (const Loop& loop : loops) size *= loop.length;
    return size;
}

void tile(Step& step, Loop* loops, Variable row) {
    const size_t count = step.loops.count, kept = step.kept;
    if (count > kMostLoops) return;
    LoopSet own = 0, shared = 0, summed = 0;  // of the left operand's variables
    for (size_t index = 0; index < count; ++index) {
        if (loops[index].left == 0) continue;
        (index >= kept ? summed : loops[index].right == 0 ? own : shared) |= LoopSet{1} << index;
    }
    const bool has_rows = kept > 0 && loops[kept - 1].variable == row;

    const Lanes best =
        cheapest_lanes({loops, count}, kept, {own | shared, own, shared, summed}, has_rows);

    // A gathered tile of the right operand serves the outer loops that it lacks, so those go last.
    enum Group : uint8_t { outer, repeating, rows, lanes, depth };
    const auto group_of = [&](size_t index) {
        if (has(best.set, index)) return lanes;
        if (index >= kept) return depth;
        if (has(own, index)) return best.gathers_right() ? repeating : outer;
        return has(shared, index) ? outer : rows;
    };
    std::array<Loop, kMostLoops> before;
    std::array<uint32_t, depth + 1> sizes{};
    std::copy_n(loops, count, before.begin());
    for (const Group group : {outer, repeating, rows, lanes, depth}) {
        for (size_t index = 0; index < count; ++index) {
            if (group_of(index) != group) continue;
            *loops++ = before[index];
            ++sizes[group];
        }
    }
    step.tiling = {sizes[outer] + sizes[repeating], sizes[rows], sizes[lanes]};
}

}  // namespace bnet
