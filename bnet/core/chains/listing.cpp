#include "chains/listing.h"

#include <algorithm>

#include "planning/tiling.h"
#include "processor.h"

namespace bnet {

std::vector<Offsets> offsets_of(Span<Loop> loops) {
    std::vector<Offsets> offsets;
    for_each_entry(loops, [&](size_t left, size_t right) { offsets.push_back({left, right}); });
    return offsets;
}

std::vector<Listing> list_step(const Network& network, Span<Loop> loops, size_t kept,
                               Semiring semiring) {
    // The lanes are as many of the innermost kept loops as lie side by side.
    size_t outer = kept;
    const auto lanes_from = [&](size_t first) { return loops.part(first, kept - first); };
    while (outer > 0 && access(lanes_from(outer - 1), &Loop::left) == Access::contiguous &&
           access(lanes_from(outer - 1), &Loop::right) != Access::gathered) {
        --outer;
    }
    const size_t lanes = entries(lanes_from(outer));
    const bool broadcast = access(lanes_from(outer), &Loop::right) == Access::broadcast;
    const std::vector<Offsets> starts = offsets_of(loops.part(0, outer));

    std::vector<Listing> listings;
    for (size_t width = kWidestStrip, done = 0; done < lanes; width /= 2) {
        const size_t end = lanes / width * width;
        if (end == done) continue;
        const auto owner = std::make_shared<std::pair<std::vector<Place>, std::vector<Offsets>>>();
        auto& [places, terms] = *owner;
        terms = offsets_of(loops.part(kept, loops.size() - kept));
        for (size_t row = 0; row < starts.size(); ++row) {
            for (size_t lane = done; lane < end; lane += width) {
                places.push_back({starts[row].left + lane,
                                  starts[row].right + (broadcast ? 0 : lane), row * lanes + lane});
            }
        }
        const Strips strips{places.data(), places.data() + places.size(), terms.data(),
                            terms.data() + terms.size()};
        listings.push_back({kernels(network).strip(semiring, broadcast, width), strips, owner});
        done = end;
    }
    return listings;
}

}  // namespace bnet
