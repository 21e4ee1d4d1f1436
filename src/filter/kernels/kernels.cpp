#include "filter/kernels/kernels.hpp"

#include <cstdlib>
#include <string_view>

namespace winnow {

std::vector<const Kernels*> SupportedKernels() {
  std::vector<const Kernels*> supported{&kPortableKernels};
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("popcnt")) {
    supported.push_back(&kAvx2Kernels);
  }
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") &&
      __builtin_cpu_supports("avx512vbmi")) {
    supported.push_back(&kAvx512Kernels);
  }
#endif
  return supported;
}

const Kernels& ActiveKernels() {
  static const Kernels* const active = [] {
    const auto supported = SupportedKernels();
    const char* wanted = std::getenv("WINNOW_KERNELS");
    for (const Kernels* kernels : supported) {
      if (wanted != nullptr && std::string_view(wanted) == kernels->name) {
        return kernels;
      }
    }
    return supported.back();
  }();
  return *active;
}

}  // namespace winnow
