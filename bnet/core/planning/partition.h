// Answering a question about many variables in parts.
//
// Unobserved children tie their parents together only when they are asked about, so a few at a
// time can cost far less than all at once. They also need less memory.
#pragma once

#include "planning/planner.h"

namespace bnet {

struct Part {
    Plan plan;
    Components cut_off;
};

using Parts = std::vector<Part>;

// One or more plans that cover the question's outputs between them. Planning into a `draft`
// that has its buffers already, and copying that, is quicker than growing new ones.
Parts partition(const Network& network, const Question& question, Planner& planner, Part& draft,
                Monitor& monitor);

}  // namespace bnet
