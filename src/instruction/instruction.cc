#include <fmt/format.h>
#include <fmt/ranges.h>
#include <stint/instruction.h>
#include <stint/record_event.h>

#include <algorithm>
#include <numeric>
#include <optional>

#include "base/text/text.h"
#include "device/memory.h"
#include "instruction/accuracy_check.h"
#include "instruction/call.h"
#include "instruction/check_output.h"
#include "instruction/library_registry.h"
#include "instruction/settings.h"
#include "record/host_log.h"
#include "record/warn.h"

namespace stint {
namespace {

constexpr int kVlogRuns = 2;
constexpr int kVlogCalls = 3;
constexpr int kVlogArguments = 4;

Verbosity verbosity(__FILE__);

// A macro, so that the text is not made unless it is wanted.
#define STINT_VLOG(level, ...) \
  if (verbosity.IsAtLeast(level)) LogLine(Severity::kInfo, Printable(fmt::format(__VA_ARGS__)))

// Sorted by name within the inputs and the outputs. `describe` gives the text for an argument's
// index.
template <typename Describe>
std::string ArgumentLines(const InstructionCall& call, Describe describe) {
  std::vector<size_t> order(call.arguments.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&call](size_t a, size_t b) {
    const bool a_is_input = a < call.input_count;
    return a_is_input != (b < call.input_count) ? a_is_input
                                                : call.arguments[a] < call.arguments[b];
  });
  std::string lines;
  for (const size_t i : order) {
    lines += fmt::format("    {}: {}\n", i < call.input_count ? "input" : "output", describe(i));
  }
  return lines;
}

RecordEvent InstructionScope(std::string_view name) {
  return RecordEvent(name, TracerEventType::Instruction);
}

// Such a function's tensor holds nothing yet, or nothing any more.
bool ManagesBuffers(const InstructionCall& call) {
  return call.name == "malloc_buffer_instruction" || call.name == "free_buffer_instruction";
}

void DropValues(std::vector<Value>& values) { std::fill(values.begin(), values.end(), Value()); }

// Lets go of a map's tensors, however the run ends.
class MapRelease {
 public:
  explicit MapRelease(std::vector<InstructionCall>& calls) : calls_(calls) {}
  ~MapRelease() {
    for (InstructionCall& call : calls_) DropValues(call.from_map);
  }
  MapRelease(const MapRelease&) = delete;
  MapRelease& operator=(const MapRelease&) = delete;

 private:
  std::vector<InstructionCall>& calls_;
};

}  // namespace

class Instruction::Impl {
 public:
  Impl(Place place, const VariableScope* scope, std::string name)
      : place_(std::move(place)), scope_(scope), name_(std::move(name)) {
    if (place_.device < 0) Refuse(ErrorCode::kInvalidArgument, "the device's number is negative");
  }

  const std::string& name() const { return name_; }
  const Place& place() const { return place_; }
  size_t size() const { return calls_.size(); }

  void Add(InstructionCall call, Names inputs, Names outputs) {
    if (call.function == nullptr && !call.closure && !call.library) {
      Refuse(ErrorCode::kInvalidArgument, "function \"" + call.name + "\" is null");
    }
    call.input_count = inputs.size();
    call.arguments = std::move(inputs);
    std::move(outputs.begin(), outputs.end(), std::back_inserter(call.arguments));
    call.from_scope.resize(call.arguments.size());
    call.from_map.resize(call.arguments.size());
    calls_.push_back(std::move(call));
    is_finalized_ = is_scope_cached_ = is_scope_bound_ = false;
  }

  void AddLibraryCall(LibraryCallSpec spec) {
    InstructionCall call;
    call.name = spec.name;
    NameErrorsOf(call, [&] { call.library = MakeLibraryCall(spec); });
    Add(std::move(call), std::move(spec.inputs), std::move(spec.outputs));
  }

  void Finalize() {
    if (calls_.empty() && !IsSkipped()) {
      Refuse(ErrorCode::kPreconditionNotMet, "it has no function to finalize");
    }
    is_finalized_ = true;
  }

  // Relaxed: a stale answer misses a run that raced the change.
  bool CanJustCall() const {
    return is_scope_bound_ && !RecordEvent::IsEnabled() &&
           !instruction_switches.any.load(std::memory_order_relaxed) &&
           !verbosity.IsAtLeast(kVlogRuns);
  }

  // Most instructions are one plain function, which is then a jump with no loop around it.
  void JustCall(void* stream) {
    if (STINT_LIKELY(lone_.function != nullptr))
      return lone_.function(lone_.args, lone_.count, stream);
    CallAll(stream);
  }

  __attribute__((noinline)) void Run(const ArgumentMap* map, bool dryrun, void* stream,
                                     bool use_cache) {
    if (!is_finalized_) Refuse(ErrorCode::kPreconditionNotMet, "call Finalize() before Run()");
    const RecordEvent whole = InstructionScope(name_);
    if (IsSkipped()) {
      STINT_VLOG(kVlogRuns, "Skip instruction {}", name_);
      return;
    }
    STINT_VLOG(kVlogRuns, "{} instruction {} on {}", dryrun ? "Dry run of" : "Run", name_,
               detail::PlaceText(place_));
    std::optional<MapRelease> release;
    if (map != nullptr) release.emplace(calls_);
    {
      const RecordEvent update = InstructionScope("UpdateArgsCache");
      Bind(map, use_cache);
    }
    const RecordEvent run = InstructionScope("Instruction::Run");
    if (dryrun) return;
    if (instruction_switches.any) return CallAndCheck({place_, stream});
    for (InstructionCall& call : calls_) CallAndLog(call, stream);
  }

  std::string Dump() const {
    return Frame(calls_.size(), [](const InstructionCall& call) {
      return fmt::format("    function ptr: {}\n", call.address()) +
             ArgumentLines(call, [&call](size_t i) { return call.arguments[i]; });
    });
  }

 private:
  bool IsSkipped() const { return name_ == std::string_view("no_run"); }

  [[noreturn]] void Refuse(ErrorCode code, const std::string& why) const {
    throw Error(code, fmt::format("instruction \"{}\": {}", name_, why));
  }

  template <typename Action>
  void NameErrorsOf(const InstructionCall& call, Action action) const {
    try {
      action();
    } catch (const Error& error) {
      Refuse(error.code(), call.name + ": " + error.what());
    }
  }

  // The flags go down first, so that a failure half way leaves nothing that looks cached.
  void Bind(const ArgumentMap* map, bool use_cache) {
    if (!use_cache) is_scope_cached_ = false;
    if (map == nullptr && is_scope_cached_ && is_scope_bound_) return;
    is_scope_bound_ = false;
    for (InstructionCall& call : calls_) {
      if (map != nullptr) {
        if (!is_scope_cached_) DropValues(call.from_scope);
        LookUp(call, *map, "name2podargs", call.from_map);
      } else if (!is_scope_cached_) {
        const ArgumentMap nothing;
        LookUp(call, scope_ != nullptr ? scope_->values() : nothing, "scope", call.from_scope);
      }
      call.args = (map != nullptr ? call.from_map : call.from_scope).data();
      if (call.library) NameErrorsOf(call, [&call] { call.library->Check(call.args); });
    }
    if (map != nullptr) return;
    is_scope_cached_ = is_scope_bound_ = true;
    const InstructionCall& first = calls_.front();
    lone_ = {calls_.size() == 1 ? first.function : nullptr, first.args, first.count()};
  }

  void LookUp(const InstructionCall& call, const ArgumentMap& source, const char* source_name,
              std::vector<Value>& values) const {
    STINT_VLOG(kVlogArguments, "Look up ({}) for {} in the {}", fmt::join(call.arguments, ", "),
               call.name, source_name);
    for (size_t i = 0; i < values.size(); ++i) {
      const auto found = source.find(call.arguments[i]);
      if (found == source.end()) {
        Refuse(ErrorCode::kInvalidArgument,
               fmt::format("Argument [{}] not found in the {}", call.arguments[i], source_name));
      }
      values[i] = found->second;
    }
  }

  void Call(InstructionCall& call, void* stream) {
    if (call.function != nullptr) return call.function(call.args, call.count(), stream);
    if (call.closure) return call.closure(call.args, call.count(), stream);
    NameErrorsOf(call, [&] { call.library->Run(call.args, stream); });
  }

  __attribute__((noinline)) void CallAll(void* stream) {
    for (InstructionCall& call : calls_) Call(call, stream);
  }

  void CallAndLog(InstructionCall& call, void* stream) {
    STINT_VLOG(kVlogCalls, "Call {} with {} arguments", call.name, call.arguments.size());
    Call(call, stream);
  }

  void CallAndCheck(const DeviceContext& context) {
    const bool has_values = calls_.size() != 1 || !ManagesBuffers(calls_[0]);
    CheckOutput* const output = has_values ? instruction_switches.check_output.load() : nullptr;
    const bool stops = instruction_switches.stop_at_nan;
    if (!CanWaitFor(context)) {
      for (InstructionCall& call : calls_) CallAndLog(call, context.stream);
      return;
    }
    std::optional<NonFiniteError::Origin> origin;
    size_t called = 0;
    while (called < calls_.size() && !origin) {
      InstructionCall& call = calls_[called++];
      if (stops && !ManagesBuffers(call)) {
        origin = CallAndFindNonFinite(call, context);
      } else {
        CallAndLog(call, context.stream);
      }
    }
    if (output != nullptr || instruction_switches.sync_run) Synchronize(context);
    if (output != nullptr) Print(*output, called, context);
    if (origin) throw NonFiniteError(*std::move(origin));
  }

  // A debugging flag must not break a program that works without it.
  bool CanWaitFor(const DeviceContext& context) const {
    std::string obstacle;
    try {
      if (!MemoryOf(place_).IsCapturing(context)) return true;
      obstacle = "its stream is being captured";
    } catch (const Error& error) {
      obstacle = error.what();
    }
    if (!std::exchange(has_warned_, true)) {
      Warn("instruction \"" + name_ + "\" is neither checked nor waited for: ", obstacle);
    }
    return false;
  }

  void Synchronize(const DeviceContext& context) const {
    try {
      MemoryOf(place_).Synchronize(context);
    } catch (const Error& error) {
      Refuse(error.code(), error.what());
    }
  }

  // The inputs are read first, since the function may overwrite them. So are the outputs, since it
  // need not write all of their elements.
  std::optional<NonFiniteError::Origin> CallAndFindNonFinite(InstructionCall& call,
                                                             const DeviceContext& context) {
    std::vector<OldOutput> before(call.arguments.size());
    const auto scan = [&](size_t i) {
      const RecordEvent check = InstructionScope("AccuracyCheck");
      ElementFacts facts;
      NameErrorsOf(call, [&] { facts = FindNonFinite(call.args[i], context, before[i].elements); });
      return facts;
    };
    bool had_nan = false;
    bool had_inf = false;
    Synchronize(context);
    for (size_t i = 0; i < call.input_count; ++i) {
      const ElementFacts facts = scan(i);
      had_nan |= facts.first_nan != kNoElement;
      had_inf |= facts.first_inf != kNoElement;
    }
    if (!call.library || !call.library->OverwritesOutputs()) {
      for (size_t i = call.input_count; i < call.arguments.size(); ++i) {
        const RecordEvent check = InstructionScope("AccuracyCheck");
        NameErrorsOf(call, [&] {
          before[i] = PrepareOutput(call.args[i], context, {!had_nan, !had_inf});
        });
      }
    }
    CallAndLog(call, context.stream);
    Synchronize(context);
    std::optional<NonFiniteError::Origin> origin;
    for (size_t i = call.input_count; i < call.arguments.size() && !origin; ++i) {
      const ElementFacts facts = scan(i);
      const size_t nan = had_nan ? kNoElement : facts.first_nan;
      const size_t first = std::min(nan, had_inf ? kNoElement : facts.first_inf);
      if (first != kNoElement) origin = {name_, call.name, call.arguments[i], first, first == nan};
    }
    for (size_t i = call.input_count; i < call.arguments.size(); ++i) {
      NameErrorsOf(call, [&] { RestoreOutput(call.args[i], context, before[i]); });
    }
    return origin;
  }

  void Print(CheckOutput& output, size_t step_count, const DeviceContext& context) const {
    const RecordEvent check = InstructionScope("AccuracyCheck");
    const int count = instruction_switches.check_count;
    output.Write(Frame(step_count, [&](const InstructionCall& call) {
      return ArgumentLines(call, [&](size_t i) {
        std::string text;
        NameErrorsOf(call, [&] { text = DescribeArgument(call.args[i], count, context); });
        return "name=" + call.arguments[i] + ", " + text;
      });
    }));
  }

  template <typename Body>
  std::string Frame(size_t step_count, Body body) const {
    std::string text = "Instruction {\n";
    for (size_t i = 0; i < step_count; ++i) {
      text += "  Function " + calls_[i].name + ":\n" + body(calls_[i]);
    }
    return text + "}\n";
  }

  // While the scope is bound: the only call, if there is one and it is a plain function.
  struct {
    LoweredFunc function = nullptr;
    const Value* args = nullptr;
    int count = 0;
  } lone_;
  std::vector<InstructionCall> calls_;
  bool is_finalized_ = false;
  bool is_scope_cached_ = false;  // Each call's `from_scope` is filled.
  bool is_scope_bound_ = false;   // Its `args` are those, and a library call has checked them.
  mutable bool has_warned_ = false;
  const Place place_;
  const VariableScope* const scope_;
  const std::string name_;
};

Instruction::Instruction(Place place, const VariableScope* scope, std::string name)
    : impl_(std::make_unique<Impl>(std::move(place), scope, std::move(name))) {}
Instruction::~Instruction() = default;
Instruction::Instruction(Instruction&& other) noexcept = default;
Instruction& Instruction::operator=(Instruction&& other) noexcept = default;

void Instruction::AddFunction(std::string name, LoweredFunc function, Names inputs, Names outputs) {
  InstructionCall call;
  call.name = std::move(name);
  call.function = function;
  impl_->Add(std::move(call), std::move(inputs), std::move(outputs));
}

void Instruction::AddClosure(std::string name, AnyFunction closure, Names inputs, Names outputs) {
  InstructionCall call;
  call.name = std::move(name);
  call.closure = std::move(closure);
  impl_->Add(std::move(call), std::move(inputs), std::move(outputs));
}

void Instruction::AddLibraryCall(std::string name, Names inputs, Names outputs,
                                 Attributes attributes) {
  impl_->AddLibraryCall(
      {std::move(name), place(), std::move(inputs), std::move(outputs), std::move(attributes)});
}

void Instruction::Finalize() { impl_->Finalize(); }

void Instruction::Run(const ArgumentMap* name2podargs, bool dryrun, void* stream, bool use_cache) {
  if (STINT_LIKELY(name2podargs == nullptr && !dryrun && use_cache && impl_->CanJustCall())) {
    return impl_->JustCall(stream);
  }
  impl_->Run(name2podargs, dryrun, stream, use_cache);
}

std::string Instruction::DumpInstruction() const { return impl_->Dump(); }
const std::string& Instruction::name() const { return impl_->name(); }
const Place& Instruction::place() const { return impl_->place(); }
size_t Instruction::size() const { return impl_->size(); }

NonFiniteError::NonFiniteError(Origin origin)
    : Error(ErrorCode::kPreconditionNotMet,
            fmt::format(R"(instruction "{}": function "{}" made {} that its inputs lacked, at )"
                        "element {} of output [{}]",
                        origin.instruction, origin.function, origin.is_nan ? "a NaN" : "an Inf",
                        origin.index, origin.output)),
      origin_(std::make_shared<const Origin>(std::move(origin))) {}

}  // namespace stint
