#include "processor.h"

#include <cfenv>

#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace bnet {
namespace {

#ifdef __x86_64__
// In doubles. The system must also save the wider registers when it switches threads.
int widest_vector() noexcept {
    unsigned eax = 0, ebx = 0, ecx = 0, edx = 0, saved = 0;
    __get_cpuid(1, &eax, &ebx, &ecx, &edx);
    if ((ecx & bit_OSXSAVE) == 0 || (ecx & bit_FMA) == 0) return 2;
    __asm__ volatile("xgetbv" : "=a"(saved), "=d"(edx) : "c"(0));
    if (__get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) == 0) return 2;
    if ((ebx & bit_AVX512F) != 0 && (saved & 0xe6) == 0xe6) return 8;
    return (ebx & bit_AVX2) != 0 && (saved & 0x6) == 0x6 ? 4 : 2;
}

const int kWidestVector = widest_vector();
#endif

// Some emulators do not. Every run must then be taken to have underflowed.
bool notes_underflow() noexcept {
    std::feclearexcept(FE_UNDERFLOW);
    note_underflow();
    return std::fetestexcept(FE_UNDERFLOW) != 0;
}

const bool kNotesUnderflow = notes_underflow();

}  // namespace

const Kernels& kernels([[maybe_unused]] const Network& network) {
#ifdef __x86_64__
    if (kWidestVector >= 8 && !network.forces(BNET_NO_AVX512)) return kAvx512Kernels;
    if (kWidestVector >= 4 && !network.forces(BNET_NO_AVX2)) return kAvx2Kernels;
#endif
    return kPlainKernels;
}

void forget_underflow() {
    if (underflowed()) std::feclearexcept(FE_UNDERFLOW);  // which is far slower than the test
}

bool underflowed() {
    return !kNotesUnderflow || std::fetestexcept(FE_UNDERFLOW) != 0;
}

void note_underflow() {
    volatile double tiny = 1e-300;
    tiny = tiny * tiny;
}

}  // namespace bnet
