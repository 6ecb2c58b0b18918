// The small types that every file uses.
#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <limits>
#include <vector>

#include "bnet.h"

namespace bnet {

using std::size_t;
using Variable = int32_t;
using Variables = std::vector<Variable>;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr int32_t kBlank = -1;  // a row's state of a variable that it does not observe

// Ends a job. The interface turns it into a status.
struct Failure : std::exception {
    explicit Failure(bnet_status why, double its_work = 0, double its_memory = 0)
        : status(why), work(its_work), memory(its_memory) {}

    bnet_status status;
    double work, memory;  // of a job that is too large
};

inline void require(bool condition) {
    if (!condition) throw Failure(BNET_INVALID);
}

// Items that lie side by side, and belong to someone else.
template <class Item>
struct Span {
    const Item* first = nullptr;
    size_t count = 0;

    const Item* begin() const { return first; }
    const Item* end() const { return first + count; }
    size_t size() const { return count; }
    const Item& operator[](size_t index) const { return first[index]; }
    Span part(size_t start, size_t length) const { return {first + start, length}; }
};

template <class Item>
Span<Item> span(const std::vector<Item>& items) {
    return {items.data(), items.size()};
}

template <class Item>
void grow(std::vector<Item>& items, size_t size) {
    if (items.size() < size) items.resize(size);
}

// As push_back, but written in place. A record that is put together on the stack and then copied
// stalls the processor.
template <class Item>
inline void append(std::vector<Item>& items, Item item) {
    items.emplace_back() = item;
}

// SplitMix64's finaliser (Steele, Lea and Flood, 2014).
inline uint64_t mix(uint64_t bits) {
    bits += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
}

// A number from 0 to 1 that depends on the seed and the counter alone.
inline double uniform(uint64_t seed, uint64_t counter) {
    return static_cast<double>(mix(mix(seed) + counter) >> 11) * 0x1p-53;
}

}  // namespace bnet
