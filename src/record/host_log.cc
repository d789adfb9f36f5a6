#include "record/host_log.h"

#include <dlfcn.h>

#include <cstdio>
#include <memory>
#include <ostream>
#include <string>

#include "base/os/file.h"
#include "base/os/uncancellable.h"

namespace stint {
namespace {

// A scope in a global's constructor can run before glog's own constructors. Until they have
// run, --max_log_size is 0, which is no valid size.
bool IsConstructed(const Glog& glog) { return *glog.max_log_size != 0; }

// Stint finishes its recording after the last static destructor, and so after glog's.
__attribute__((destructor(102))) void LeaveGlog() { host_glog.store(nullptr); }

}  // namespace

std::atomic<const Glog*> host_glog{nullptr};

void JoinGlog(const Glog& glog) {
  [[maybe_unused]] static const bool kJoined = [&glog] {
    // A plug-in may have brought glog, which must now outlive that plug-in.
    if (Dl_info module; dladdr(reinterpret_cast<void*>(glog.stream), &module) != 0) {
      if (dlopen(module.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE) == nullptr) {
        dlerror();  // NOLINT(concurrency-mt-unsafe): it is the program itself, which stays anyway.
      }
    }
    static const Glog kCopy = glog;
    host_glog.store(&kCopy, std::memory_order_release);
    return true;
  }();
}

void LogLine(Severity severity, std::string_view text, const char* file, int line) {
  const Uncancellable uncancellable;
  const Glog* const glog = host_glog.load(std::memory_order_acquire);
  if (glog == nullptr || !IsConstructed(*glog)) {
    return WithoutSigpipe([text] { std::fputs((std::string(text) + '\n').c_str(), stderr); });
  }
  WithoutSigpipe([&] {
    alignas(std::max_align_t) char message[512];  // glog 0.6 and 0.7 use about a fifth of it.
    glog->begin_message(message, file, line, static_cast<int>(severity));
    const std::unique_ptr<void, void (*)(void*)> sender(message, glog->end_message);
    glog->stream(message) << text;
  });
}

bool Verbosity::Ask(const Glog& glog, int level) {
  return glog.find_verbosity != nullptr && IsConstructed(glog) &&
         glog.find_verbosity(&site_, glog.verbosity, file_, level);
}

}  // namespace stint
