// The kinds of event that Stint records. The numeric values are stored in files.
#pragma once

#include <cstdint>

namespace stint {

// What a scope stands for. Reports can total the time of each type.
enum class TracerEventType : uint8_t {
  Operator = 0,
  Dataloader,
  ProfileStep,
  CudaRuntime,
  Kernel,
  Memcpy,
  Memset,
  UserDefined,
  OperatorInner,
  Forward,
  Backward,
  Optimization,
  Communication,
  PythonOp,
  PythonUserDefined,
  DygraphKernelLaunch,
  StaticKernelLaunch,
  Pass,
  Compile,
  Instruction,
  Request,  // See <stint/request.h>.
};

// How reports treat a scope.
enum class EventRole : uint8_t {
  kOrdinary = 0,
  kInnerOp,   // A step inside an operator, named after the operator's type.
  kUniqueOp,  // A step inside an operator, named after one instance of it.
  kSpecial,   // While open, it adopts the outermost scopes of other threads in the merged tree.
};

enum class TracerMemEventType : uint8_t {
  Allocate = 0,
  Free,
  ReservedAllocate,
  ReservedFree,
};

}  // namespace stint
