// A network's recent plans, by question.
#pragma once

#include <map>
#include <mutex>

#include "running/workspace.h"

namespace bnet {

struct Prepared {
    Parts parts;
    mutable std::vector<Folding> foldings;  // by part
    size_t size = 0;                        // of all the outputs

    // Throws unless they are within the limits. Returns their work.
    double check() const;
};

class PlanCache {
public:
    // The plans for the workspace's question.
    std::shared_ptr<const Prepared> prepare(const Job& job, Workspace& workspace);

private:
    std::mutex mutex_;  // only ever tried: planning again is as good as waiting, and safe in a fork
    std::map<std::vector<int32_t>, std::shared_ptr<const Prepared>> plans_;
    size_t slots_ = 0;
};

}  // namespace bnet
