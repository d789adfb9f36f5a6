// What an event's category and name say about it.
#pragma once

#include <cstdint>
#include <string_view>

#include "import/chrome/raw_event.h"
#include "stint/device_op.h"
#include "stint/event_types.h"

namespace stint {

struct Category {
  enum Use : uint8_t { kScope, kRuntimeCall, kDeviceOp, kLaunchFlow };

  Use use = kScope;
  TracerEventType type = TracerEventType::UserDefined;
  DeviceOpKind op_kind = DeviceOpKind::kKernel;
  bool is_common_word = false;  // Any tool may use it, so only the arguments show a GPU's event.
  bool is_kinetos = false;
  bool is_known = true;
};

Category CategoryOf(const RawEvent& event);
// The type of another tool's scope, which for PyTorch's events depends on the name.
TracerEventType TypeOf(const Category& category, std::string_view name);
// The same for a scope that has only a name, such as an NVTX range.
TracerEventType TypeOfUncategorized(std::string_view name);
// clang's totals, and Kineto's span for the whole trace, only cover the other events again.
bool IsBookkeeping(const RawEvent& event);
// Since version 19, clang writes the parsing of a header as an async pair, though it is its
// thread's own work.
bool IsHeaderOfClang(const RawEvent& event);
EventRole RoleNamed(std::string_view name);
// For Stint's own categories.
TracerEventType TypeNamed(std::string_view category);

}  // namespace stint
