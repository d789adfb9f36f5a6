#include "functions.h"

#include <stint/metrics.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <unordered_map>

#include "integrations/torch/steps.h"
#include "trace/model/python_names.h"

namespace stint::python {
namespace {

constexpr size_t kMostFunctions = size_t{1} << 17;

// A function is tiny and hot if so many calls in a row are this short, and this close together.
constexpr int kCallsInWindow = 1000;
constexpr int64_t kTinyWindowNs = 5'000'000;
constexpr int64_t kHotWindowNs = 100'000'000;

thread_local Visibility own_visibility = Visibility::kAsAsked;
bool is_shown_everywhere = false;

int64_t SteadyNs() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

bool Contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

// These only pass a call on, or open a scope that outlives them. Either would clutter every path.
bool IsPlumbing(std::string_view file, std::string_view name) {
  struct Place {
    std::string_view file;
    std::string_view name;  // Part of it.
  };
  constexpr std::array<Place, 17> kPlaces = {{{"<frozen importlib", ""},
                                              {"<frozen runpy", ""},
                                              {"/contextlib.py", ""},
                                              {"/threading.py", "_bootstrap"},
                                              {"/multiprocessing/process.py", ""},
                                              {"/multiprocessing/spawn.py", ""},
                                              {"/stint/_hooks/", ""},
                                              {"/torch/_dynamo/eval_frame.py", ""},
                                              {"/torch/_ops.py", ""},
                                              {"/torch/autograd/profiler.py", ""},
                                              {"/torch/profiler/profiler.py", ""},
                                              {"/torch/nn/modules/module.py", "call_impl"},
                                              {"/torch/optim/optimizer.py", "wrapper"},
                                              {"/torch/utils/_contextlib.py", ""},
                                              {"/torch/utils/data/dataloader.py", "__next__"},
                                              {"/torch/utils/data/_utils/fetch.py", ""},
                                              {"/torch/utils/data/_utils/worker.py", ""}}};
  return std::any_of(kPlaces.begin(), kPlaces.end(), [&](const Place& place) {
    return Contains(file, place.file) && Contains(name, place.name);
  });
}

bool IsLibrary(std::string_view file) {
  return Contains(file, "/lib/python3") || Contains(file, "/lib64/python3") ||
         Contains(file, "/site-packages/") || Contains(file, "<frozen ");
}

// Code may begin to run with an exception pending, when one is thrown into a generator.
class ExceptionSetAside {
 public:
  ExceptionSetAside() { PyErr_Fetch(&type_, &value_, &traceback_); }
  ~ExceptionSetAside() { PyErr_Restore(type_, value_, traceback_); }
  ExceptionSetAside(const ExceptionSetAside&) = delete;
  ExceptionSetAside& operator=(const ExceptionSetAside&) = delete;

 private:
  PyObject* type_ = nullptr;
  PyObject* value_ = nullptr;
  PyObject* traceback_ = nullptr;
};

}  // namespace

Visibility ExchangeVisibility(Visibility visibility) noexcept {
  return std::exchange(own_visibility, visibility);
}

void ShowFunctionsEverywhere(bool is_shown) noexcept { is_shown_everywhere = is_shown; }

Function::Function(PyObject* code) {
  const ExceptionSetAside aside;
  name_ = TextOf(PlainAttribute(code, "co_qualname").get());
  file_ = TextOf(PlainAttribute(code, "co_filename").get());
  where_ = detail::SourceLine::Here(file_.c_str(),
                                    static_cast<uint32_t>(NumberAttribute(code, "co_firstlineno")));
  if (IsLibrary(file_)) type_ = TracerEventType::PythonOp;
  is_subscript_ = Contains(name_, "__getitem__");
  is_left_out_ = IsPlumbing(file_, name_);
  // One large library runs more functions as it loads than a report has room for.
  if (name_ == "_find_and_load" && is_left_out_) {
    name_ = "import";
    is_left_out_ = false;
    hides_callees_ = true;
  }
}

Function* Function::Of(PyObject* code) noexcept {
  try {
    static auto& functions = *new std::unordered_map<PyObject*, std::unique_ptr<Function>>;
    if (const auto known = functions.find(code); known != functions.end())
      return known->second.get();
    if (functions.size() < kMostFunctions) {
      std::unique_ptr<Function> function(new Function(code));
      Py_INCREF(code);  // So that no other code gets its address.
      return functions.emplace(code, std::move(function)).first->second.get();
    }
  } catch (const std::bad_alloc&) {
    // Counted below.
  }
  Counter(kDroppedFunctionPrefix, "(other)").AddValue(1);
  return nullptr;
}

Function::Call Function::Begin() noexcept {
  Visibility& visibility = own_visibility;
  Call call{this, {}, 0, visibility};
  ++open_calls_;
  const bool is_shown =
      visibility == Visibility::kAsAsked ? is_shown_everywhere : visibility == Visibility::kShown;
  if (hides_callees_) visibility = Visibility::kHidden;
  if (is_shown && !is_left_out_ && detail::IsTypeRecorded(type_, 1)) {
    call.begin_ns = SteadyNs();
    call.scope =
        detail::BeginScope(name_, detail::ScopeKind(type_, EventRole::kOrdinary), 1, {}, where_);
  }
  return call;
}

void Function::End(const Call& call) noexcept {
  Function& function = *call.function;
  --function.open_calls_;
  if (function.hides_callees_) own_visibility = call.outer;
  if (call.scope.token == 0) return;
  libtorch::EndScopeAroundSteps(call.scope);
  if (!function.is_left_out_ && !function.hides_callees_)
    function.DropIfTinyAndHot(call.begin_ns, SteadyNs());
}

void Function::DropIfTinyAndHot(int64_t begin_ns, int64_t end_ns) noexcept {
  if (window_calls_++ == 0) window_begin_ns_ = begin_ns;
  window_busy_ns_ += end_ns - begin_ns;
  if (window_calls_ < kCallsInWindow) return;
  const int64_t window_ns = end_ns - window_begin_ns_;
  // The calls of a recursive function overlap, so their sum may pass the window.
  is_left_out_ = window_ns < kHotWindowNs && std::min(window_busy_ns_, window_ns) < kTinyWindowNs;
  if (is_left_out_) Counter(kDroppedFunctionPrefix, name_).AddValue(1);
  window_calls_ = 0;
  window_busy_ns_ = 0;
}

}  // namespace stint::python
