// Where each slot lies in the arena, the one block of memory that a run uses. A slot's place is
// used again after its last step, so a plan knows its memory before anything is allocated.
#pragma once

#include "planning/plan.h"

namespace bnet {

class ArenaLayout {
public:
    // Sets each slot's offset, and the size of the arena. `room` is in entries.
    void place(Plan& plan, double room);

    // The slots that were in use when the arena last had to grow.
    std::vector<SlotId> crowd(const Plan& plan) const;

private:
    struct Gap {
        double start, size;
    };

    void find_last_uses(const Plan& plan);
    double take(double size);
    void give_back(double start, double size);

    std::vector<SlotId> last_uses_;
    std::vector<double> starts_;
    std::vector<Gap> gaps_;  // in order
    double end_ = 0;
    SlotId peak_ = 0;
};

}  // namespace bnet
