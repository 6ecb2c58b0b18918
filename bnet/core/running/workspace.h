// All that one thread needs to plan and run. A small query takes less time than allocating these
// would, so they are kept between jobs.
#pragma once

#include "planning/consistency.h"
#include "planning/partition.h"
#include "running/traceback.h"

namespace bnet {

struct Workspace {
    Question question;
    Evidence evidence;
    Planner planner;
    Consistency consistency;
    Runner runner;
    Traceback traceback;
    Part draft;
    Plan check;  // for what the evidence cut off
    std::vector<int32_t> key;

    // A plan for the components that may be impossible, or null if there are none.
    const Plan* plan_check(const Job& job, const Components& cut_off);

    // Runs that plan. Returns whether the evidence is possible.
    bool passes_check(const Job& job);
};

// The use of a workspace, for as long as this lasts.
class Lease {
public:
    explicit Lease(const Network& network);
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease();

    Workspace& operator*() const { return *workspace_; }

private:
    std::unique_ptr<Workspace> workspace_;
    bool worth_keeping_;
};

}  // namespace bnet
