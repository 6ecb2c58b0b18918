// The jobs on one set of evidence. Each answers the workspace's question, as bnet.h describes.
#pragma once

#include "running/cache.h"

namespace bnet {

bnet_status solve(const Job& job, Workspace& workspace, const Prepared& prepared, double* outputs,
                  size_t size);

// Returns the logarithm of the total, or of the maximum.
double choose(const Job& job, Workspace& workspace, const Prepared& prepared,
              const bnet_choices& choices);

void revise(const Job& job, Workspace& workspace, const Prepared& prepared, Span<Variable> changed,
            const double* weights, double* outputs);

}  // namespace bnet
