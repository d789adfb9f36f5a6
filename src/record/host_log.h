// The host's glog. Stint links none, and is handed the addresses in the host's copy.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <string_view>

namespace stint {

// What Stint uses of glog. `message` is the storage for a google::LogMessage.
struct Glog {
  void (*begin_message)(void* message, const char* file, int line, int severity);
  std::ostream& (*stream)(void* message);
  void (*end_message)(void* message);
  // Null, like `verbosity`, where a static glog was linked without its --v.
  bool (*find_verbosity)(void* site, int32_t* verbosity, const char* file, int32_t level);
  int32_t* verbosity;
  const uint32_t* max_log_size;
};

// Null while the host has none. Acquire pairs with the release in JoinGlog.
extern std::atomic<const Glog*> host_glog;

// The first one that is joined stays.
void JoinGlog(const Glog& glog);

enum class Severity : uint8_t { kInfo, kWarning };

// Logs a line through the host's glog, or else to standard error.
void LogLine(Severity severity, std::string_view text, const char* file = __builtin_FILE(),
             int line = __builtin_LINE());

// glog's VLOG_IS_ON for one source file. Without glog it is never on.
class Verbosity {
 public:
  explicit constexpr Verbosity(const char* file) noexcept : file_(file) {}

  bool IsAtLeast(int level) {
    const Glog* const glog = host_glog.load(std::memory_order_acquire);
    if (glog == nullptr) return false;
    return site_.level != nullptr ? *site_.level >= level : Ask(*glog, level);
  }

 private:
  bool Ask(const Glog& glog, int level);

  const char* file_;
  // A google::SiteFlag, which glog fills in.
  struct {
    int32_t* level;
    const char* base_name;
    size_t base_length;
    void* next;
  } site_{};
};

}  // namespace stint
