// What a program did during one recording, as the program itself knows it.
#pragma once

#include <stint/event_types.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace stint::test {

struct Moment {
  uint64_t order = 0;  // Tells apart those of one time.
  int64_t ns = 0;
};

// A scope or an instant.
struct Call {
  std::string name;
  TracerEventType type = TracerEventType::UserDefined;
  EventRole role = EventRole::kOrdinary;
  std::string thread;
  std::string shapes;  // Empty if it has none.
  std::string text;    // Its argument, if it has one.
  Moment begin;
  std::optional<Moment> end;
  std::optional<Moment> detach;  // By Detach(), or by its thread's exit.
  bool is_instant = false;
  bool began_under_special = false;
  std::optional<int64_t> known_self_ns;  // If a ring has overwritten its early life.

  std::optional<Moment> LeavesThread() const { return detach ? detach : end; }
};

struct Kernel {
  std::string name;
  int device = 0;
  size_t launch = 0;  // Among the calls.
  int64_t begin_ns = 0;
  int64_t end_ns = 0;
};

struct History {
  int64_t start_ns = 0;
  int64_t end_ns = 0;
  int64_t overwritten_ns = 0;  // How long after the start a ring has everything.
  std::vector<Call> calls;     // In the order that they began, less those that were dropped.
  std::vector<Kernel> kernels;
  uint64_t dropped = 0;
  uint64_t stray_pops = 0;
  std::map<std::string, std::vector<int64_t>> memory;  // By place. A free is negative.
  std::map<std::string, int64_t> counters;
  std::map<std::string, std::vector<int64_t>> metrics;
  std::map<std::string, uint64_t> nan_samples;
};

inline constexpr const char* kSpecialName = "job";

inline std::string NameOf(TracerEventType type) {
  if (type == TracerEventType::Operator) return "Operator";
  if (type == TracerEventType::CudaRuntime) return "CudaRuntime";
  return type == TracerEventType::Forward ? "Forward" : "UserDefined";
}

inline std::string NameOf(EventRole role) {
  if (role == EventRole::kSpecial) return "special";
  return role == EventRole::kInnerOp ? "inner_op" : "ordinary";
}

}  // namespace stint::test
