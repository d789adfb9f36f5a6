// Which of Python's functions are scopes. All of it needs the GIL.
#pragma once

#include <stint/detail/hot_path.h>

#include <cstdint>
#include <string>

#include "native.h"

namespace stint::python {

// Whether the functions that a thread calls from now on are recorded.
enum class Visibility : uint8_t {
  kAsAsked,  // See ShowFunctionsEverywhere().
  kHidden,   // They are the inner workings of something that has a scope of its own.
  kShown,
};
// Returns the calling thread's earlier one.
Visibility ExchangeVisibility(Visibility visibility) noexcept;
void ShowFunctionsEverywhere(bool is_shown) noexcept;

// What is known of one code object.
class Function {
 public:
  // One that has begun, or has resumed.
  struct Call {
    Function* function;
    detail::ScopeHandle scope;
    int64_t begin_ns;
    Visibility outer;
  };

  // It lives for ever. Null if there is no room for more.
  static Function* Of(PyObject* code) noexcept;

  Call Begin() noexcept;
  static void End(const Call& call) noexcept;

  bool is_subscript() const { return is_subscript_; }
  bool has_open_calls() const { return open_calls_ != 0; }
  // Nothing need ever be told of its calls again.
  bool is_done() const { return is_left_out_ && open_calls_ == 0; }

 private:
  explicit Function(PyObject* code);
  void DropIfTinyAndHot(int64_t begin_ns, int64_t end_ns) noexcept;

  std::string name_;
  std::string file_;
  detail::SourceLine where_;
  TracerEventType type_ = TracerEventType::PythonUserDefined;
  bool is_subscript_ = false;
  bool is_left_out_ = false;
  bool hides_callees_ = false;
  int open_calls_ = 0;

  // Its latest calls.
  int window_calls_ = 0;
  int64_t window_begin_ns_ = 0;
  int64_t window_busy_ns_ = 0;
};

}  // namespace stint::python
