// Finds the gflags and glog that the including module is linked with, if any.
//
// Every reference is weak, so it brings neither library and is null without it. The declarations
// are our own because the host's copies, and their headers, are unknown when Stint is built.
#pragma once

#include <string>

#include "profiler/join/join.h"

#pragma GCC visibility push(default)

// gflags lives in `google` when it is built alone, and in `gflags` when it is a subproject.
#define STINT_DECLARE_GFLAGS(space)                                                            \
  namespace space {                                                                            \
  class FlagRegisterer {                                                                       \
   public:                                                                                     \
    template <typename T>                                                                      \
    __attribute__((weak)) FlagRegisterer(const char*, const char*, const char*, T*, T*);       \
  };                                                                                           \
  __attribute__((weak)) bool GetCommandLineOption(const char*, std::string*);                  \
  __attribute__((weak)) bool RegisterFlagValidator(const bool*, bool (*)(const char*, bool));  \
  __attribute__((weak)) bool RegisterFlagValidator(const std::string*,                         \
                                                   bool (*)(const char*, const std::string&)); \
  }
STINT_DECLARE_GFLAGS(google)
STINT_DECLARE_GFLAGS(gflags)
#undef STINT_DECLARE_GFLAGS

// By their linker names, since C++ cannot take the address of a constructor or a destructor.
namespace stint::glog {
#define STINT_WEAK(symbol) __asm__(symbol) __attribute__((weak))
void BeginMessage6(void*, const char*, int, int) STINT_WEAK("_ZN6google10LogMessageC1EPKcii");
void BeginMessage7(void*, const char*, int, int)
    STINT_WEAK("_ZN6google10LogMessageC1EPKciNS_11LogSeverityE");
std::ostream& MessageStream(void*) STINT_WEAK("_ZN6google10LogMessage6streamEv");
void EndMessage(void*) STINT_WEAK("_ZN6google10LogMessageD1Ev");
bool FindVerbosity(void*, int32_t*, const char*, int32_t)
    STINT_WEAK("_ZN6google11InitVLOG3__EPNS_8SiteFlagEPiPKci");
extern int32_t verbosity STINT_WEAK("_ZN3fLI7FLAGS_vE");
extern uint32_t max_log_size STINT_WEAK("_ZN3fLU18FLAGS_max_log_sizeE");
#undef STINT_WEAK
}  // namespace stint::glog

#pragma GCC visibility pop

namespace stint {
namespace {

template <typename Registerer, typename T>
void DefineFlag(const char* name, const char* help, T* value, T* initial) {
  [[maybe_unused]] const Registerer registerer(name, help, "stint/flags", value, initial);
}

inline HostLibraries FindHostLibraries() {
  HostLibraries host{};
  host.gflags[0] = {&google::GetCommandLineOption,
                    {&DefineFlag<google::FlagRegisterer>, &google::RegisterFlagValidator},
                    {&DefineFlag<google::FlagRegisterer>, &google::RegisterFlagValidator}};
  host.gflags[1] = {&gflags::GetCommandLineOption,
                    {&DefineFlag<gflags::FlagRegisterer>, &gflags::RegisterFlagValidator},
                    {&DefineFlag<gflags::FlagRegisterer>, &gflags::RegisterFlagValidator}};
  host.glog = {&glog::BeginMessage7 != nullptr ? &glog::BeginMessage7 : &glog::BeginMessage6,
               &glog::MessageStream,
               &glog::EndMessage,
               &glog::FindVerbosity,
               &glog::verbosity,
               &glog::max_log_size};
  return host;
}

}  // namespace
}  // namespace stint
