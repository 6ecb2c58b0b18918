#include "planning/layout.h"

#include <algorithm>
#include <cmath>

namespace bnet {
namespace {

constexpr SlotId kForEver = UINT32_MAX;
constexpr double kCached = 4096;  // entries: an arena of this size is not worth packing

bool in_arena(const Plan& plan, SlotId slot) {
    return slot >= plan.first_step() || (slot != kOne && plan.inputs[slot - 1].has_rows());
}

// A large slot fills whole cache lines.
double padded(const Slot& slot) {
    return slot.size < 64 ? slot.size : std::ceil(slot.size / 8) * 8;
}

size_t as_offset(double start) {
    return static_cast<size_t>(std::min(start, 0x1p62));
}

}  // namespace

void ArenaLayout::place(Plan& plan, double room) {
    const auto count = static_cast<SlotId>(plan.slots.size());
    end_ = 0;
    peak_ = 0;
    for (SlotId slot = 1; slot < count; ++slot) {
        plan.slots[slot].offset = as_offset(end_);
        if (in_arena(plan, slot)) end_ += plan.slots[slot].size;
    }
    plan.arena = end_;
    if (end_ <= std::min(kCached, room)) return;

    // Small slots are many, and each keeps its place. Together they take little of the room.
    const double small = std::min(64.0, room / count / 8);
    const auto is_large = [&](SlotId slot) {
        return in_arena(plan, slot) && plan.slots[slot].size >= small;
    };
    find_last_uses(plan);
    starts_.resize(count);
    gaps_.clear();
    end_ = 0;

    for (SlotId slot = 1; slot < count; ++slot) {
        if (is_large(slot)) {
            const double before = end_;
            starts_[slot] = take(padded(plan.slots[slot]));
            if (end_ > before) peak_ = slot;
        }
        if (slot < plan.first_step()) continue;
        for (const SlotId operand : {plan.step(slot).left, plan.step(slot).right}) {
            if (last_uses_[operand] == slot && is_large(operand)) {
                give_back(starts_[operand], padded(plan.slots[operand]));
            }
        }
    }
    for (SlotId slot = 1; slot < count; ++slot) {
        plan.slots[slot].offset = as_offset(is_large(slot) ? starts_[slot] : end_);
        if (in_arena(plan, slot) && !is_large(slot)) end_ += plan.slots[slot].size;
    }
    plan.arena = end_;
}

void ArenaLayout::find_last_uses(const Plan& plan) {
    last_uses_.assign(plan.slots.size(), kForEver);
    for (SlotId slot = plan.first_step(); slot < plan.slots.size(); ++slot) {
        const Step& step = plan.step(slot);
        const bool read_again = plan.chooses(step) || plan.task == BNET_REVISION;
        last_uses_[step.left] = last_uses_[step.right] = read_again ? kForEver : slot;
    }
    for (const Output& output : plan.outputs) last_uses_[output.slot] = kForEver;
}

// The smallest gap that is large enough, or else the end of the arena.
double ArenaLayout::take(double size) {
    auto best = gaps_.end();
    for (auto gap = gaps_.begin(); gap != gaps_.end(); ++gap) {
        if (gap->size >= size && (best == gaps_.end() || gap->size < best->size)) best = gap;
    }
    if (best == gaps_.end()) {
        if (!gaps_.empty() && gaps_.back().start + gaps_.back().size == end_) {
            end_ = gaps_.back().start;
            gaps_.pop_back();
        }
        end_ += size;
        return end_ - size;
    }
    const double start = best->start;
    *best = {start + size, best->size - size};
    if (best->size == 0) gaps_.erase(best);
    return start;
}

void ArenaLayout::give_back(double start, double size) {
    auto gap = std::partition_point(gaps_.begin(), gaps_.end(),
                                    [&](const Gap& each) { return each.start < start; });
    if (gap != gaps_.end() && gap->start == start + size) {
        size += gap->size;
        gap = gaps_.erase(gap);
    }
    if (gap != gaps_.begin() && (gap - 1)->start + (gap - 1)->size == start) {
        (gap - 1)->size += size;
    } else {
        gaps_.insert(gap, {start, size});
    }
}

std::vector<SlotId> ArenaLayout::crowd(const Plan& plan) const {
    std::vector<SlotId> slots;
    for (SlotId slot = 1; slot <= peak_; ++slot) {
        if (in_arena(plan, slot) && last_uses_[slot] >= peak_) slots.push_back(slot);
    }
    return slots;
}

}  // namespace bnet
