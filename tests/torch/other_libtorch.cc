// Built as two libraries called libtorch_cpu.so that Stint cannot follow, and as a program that
// links one. The first lacks the functions that Stint needs. In the second they misbehave.

int OtherLibtorchAnswer();

#ifndef STINT_AS_LIBRARY
int main() { return OtherLibtorchAnswer(); }
#else
int OtherLibtorchAnswer() { return 7; }
#endif

#ifdef STINT_WITH_FUNCTIONS
#include <cstdlib>

#define STAND_IN(name, symbol) \
  void name() __asm__(symbol); \
  void name()

STAND_IN(Add, "_ZN2at17addGlobalCallbackENS_22RecordFunctionCallbackE") {
  if (std::getenv("ABORT") != nullptr) std::abort();  // NOLINT(concurrency-mt-unsafe)
}
STAND_IN(Disable, "_ZN2at15disableCallbackEm") {}
STAND_IN(Reenable, "_ZN2at16reenableCallbackEm") {}
STAND_IN(Name, "_ZNK2at14RecordFunction4nameEv") {}
STAND_IN(IsAsync, "_ZNK2at14RecordFunction7isAsyncEv") {}
STAND_IN(Operator, "_ZN2at4_ops19is_vulkan_available4callEv") {
  if (std::getenv("TRAP") != nullptr) __builtin_trap();  // NOLINT(concurrency-mt-unsafe)
}
#endif
