#pragma once

#include <stint/instruction.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace stint {

// A function or a library call, with its arguments.
struct InstructionCall {
  int count() const { return static_cast<int>(arguments.size()); }
  const void* address() const {
    if (function != nullptr) return reinterpret_cast<const void*>(function);
    return library ? static_cast<const void*>(library.get()) : &closure;
  }

  std::string name;
  Instruction::Names arguments;  // The inputs, then the outputs.
  size_t input_count = 0;
  // One of these three is set.
  LoweredFunc function = nullptr;
  std::function<void(const Value*, int, void*)> closure;
  std::unique_ptr<LibraryCall> library;

  std::vector<Value> from_scope;
  std::vector<Value> from_map;
  const Value* args = nullptr;  // One of those two.
};

}  // namespace stint
