#include "trace/chunk/chunk_check.h"

#include <algorithm>

#include "trace/chunk/chunk_records.h"
#include "trace/model/device_record.h"
#include "trace/model/state_records.h"

namespace stint {
namespace {

// Its calls throw MalformedData.
class ChunkChecker {
 public:
  ChunkChecker(NameEntries names, bool is_of_devices, bool may_have_unknown)
      : names_(names), is_of_devices_(is_of_devices), may_have_unknown_(may_have_unknown) {}

  template <typename Record>
  void operator()(const Record& record, std::string_view text) {
    using chunk::kIsOneOf;
    if (kIsOneOf<Record, chunk::Thread>) {
      Require(!is_of_devices_);
    } else if (kIsOneOf<Record, chunk::HostPosition, chunk::Point, chunk::Call, chunk::Op,
                        chunk::GraphNode>) {
      Require(bounds.has_prologue && is_of_devices_);
    } else if (!kIsOneOf<Record, chunk::Prologue, chunk::Unknown, chunk::RestatedDetach,
                         chunk::RestatedLateArguments>) {
      Require(bounds.has_prologue && (kIsOneOf<Record, chunk::Window> || bounds.last.thread != 0));
    }
    Check(record, text);
  }

  ChunkBounds bounds;

 private:
  using Text = std::string_view;

  static void Require(bool holds) {
    if (!holds) throw MalformedData("a record is malformed");
  }
  void RequireNameOrNone(NameRef name) const { Require(name == 0 || names_.Has(name)); }
  static void RequireSpan(int64_t begin_ns, int64_t end_ns) {
    Require(begin_ns <= end_ns && WrappingSubtract(end_ns, begin_ns) >= 0);
  }

  // Any values will do for the other records.
  template <typename Record>
  static void Check(const Record& /*record*/, Text /*text*/) {}

  void Check(const chunk::Unknown& /*record*/, Text /*text*/) const { Require(may_have_unknown_); }
  void Check(const chunk::Begin& begin, Text /*text*/) {
    Require(names_.Has(begin.name));
    ++bounds.last.depth;
  }
  void Check(const chunk::NamedBegin& /*begin*/, Text name) {
    Require(name.size() <= NameTable::kMaxNameBytes);
    ++bounds.last.depth;
  }
  void Check(const chunk::End& /*end*/, Text /*text*/) { Require(bounds.last.depth-- != 0); }
  template <chunk::Kind kKind>
  void Check(const chunk::Removal<kKind>& removal, Text /*text*/) {
    Require(removal.position < bounds.last.depth--);
  }
  void Check(const chunk::InstantMark& /*mark*/, Text /*text*/) const {
    Require(bounds.last.depth != 0);
  }

  void Check(const chunk::Prologue& prologue, Text text) {
    const std::vector<chunk::Restated> restated = chunk::RestatedScopes(text);
    Require(!bounds.has_prologue && prologue.depth <= prologue.scopes_before &&
            (prologue.depth == 0 || bounds.last.thread != 0) &&
            restated.size() == std::min<uint64_t>(prologue.depth, chunk::kMaxRestatedScopes));
    for (const chunk::Restated& scope : restated) RequireNameOrNone(scope.name);
    bounds.has_prologue = true;
    bounds.last.depth = prologue.depth;
    bounds.first = bounds.last;
  }
  void Check(const chunk::Thread& thread, Text name) {
    Require(thread.id != 0 && (bounds.last.thread == 0 || bounds.last.thread == thread.id) &&
            name.size() <= chunk::kMaxLabelBytes);
    bounds.last.thread = thread.id;
  }
  void Check(const chunk::ThreadEnd& /*end*/, Text /*text*/) { bounds.last = {}; }
  void Check(const chunk::Adopter& adopter, Text /*text*/) const {
    RequireNameOrNone(adopter.name);
  }

  void Check(const chunk::Argument& argument, Text text) const {
    const bool is_op_info = argument.position >= chunk::Argument::kOperatorType;
    Require((is_op_info ? 0 : argument.position) < bounds.last.depth);
    CheckValue(argument, text);
  }
  void Check(const chunk::RestatedArgument& argument, Text text) const {
    Check(static_cast<const chunk::Argument&>(argument), text);
  }
  void Check(const chunk::LateArgument& argument, Text text) const { CheckValue(argument, text); }
  void Check(const chunk::Values& values, Text text) const {
    Require(bounds.last.depth != 0 && names_.Has(values.keys()));
    const NameEntries::Name keys = names_.Get(values.keys());
    Require(keys.kind == detail::kKeysKind && keys.text.size() == values.count() &&
            values.count() <= detail::kMaxValues && text.size() <= detail::kMaxValuesBytes);
    chunk::ForEachArgument(values, text, names_, [](const detail::ArgData& /*arg*/) {});
  }
  void Check(const chunk::RestatedDetach& scope, Text arguments) const {
    RequireNameOrNone(scope.name);
    CheckValues(arguments);
  }
  void Check(const chunk::RestatedLateArguments& /*scope*/, Text arguments) const {
    CheckValues(arguments);
  }
  void CheckValues(Text arguments) const {
    Require(arguments.size() % 4 == 0);
    chunk::ForEach<chunk::RestatedArgument>(
        arguments,
        [this](const chunk::Argument& argument, Text text) { CheckValue(argument, text); });
  }
  void CheckValue(const chunk::Argument& argument, Text text) const {
    Require(argument.key_size <= std::min(text.size(), chunk::kMaxLabelBytes));
    if (!argument.has_known_type()) return Require(may_have_unknown_);
    const size_t value_bytes = text.size() - argument.key_size;
    Require(argument.type == static_cast<uint16_t>(detail::ArgType::kString)
                ? value_bytes <= chunk::kMaxValueBytes
                : value_bytes == sizeof(uint64_t));
  }
  static void Check(const chunk::Memory& memory, Text place) {
    Require(memory.type <= static_cast<uint64_t>(TracerMemEventType::ReservedFree) &&
            memory.bytes >= 0 && memory.peak_bytes >= 0 && place.size() <= chunk::kMaxLabelBytes);
  }

  void Check(const chunk::States& /*states*/, Text text) const {
    const chunk::StateFigures figures = chunk::FiguresIn(text);
    Require((figures.runnable_ns | figures.blocked_ns | figures.unsplit_ns | figures.page_faults) >=
            0);
    RequireNameOrNone(figures.holder);
  }
  void Check(const chunk::Sample& sample, Text text) const {
    Require(sample.ns >= 0 && sample.scopes != 0 && sample.scopes <= chunk::kMaxRestatedScopes);
    ByteReader in(text);
    for (uint32_t index = 0; index < sample.scopes; ++index)
      RequireNameOrNone(chunk::TakeFields<chunk::SampleScope>(in).name);
    Require(in.remaining() <= kMaxSampleFrames * chunk::kFieldBytes<chunk::SampleFrame>);
    while (!in.empty()) Require(names_.Has(chunk::TakeFields<chunk::SampleFrame>(in).module));
  }

  void Check(const chunk::Point& point, Text /*text*/) const { Require(names_.Has(point.name)); }
  void Check(const chunk::Call& call, Text /*text*/) const {
    RequireNameOrNone(call.name);
    RequireSpan(call.call.begin_ns, call.call.end_ns);
  }
  void Check(const chunk::Op& op, Text /*text*/) const {
    for (const NameRef name : {op.name, op.device, op.origin}) RequireNameOrNone(name);
    RequireSpan(op.op.begin_ns, op.op.end_ns);
    Require(static_cast<size_t>(op.op.kind) < kDeviceOpKindCount && op.op.bytes >= 0);
  }

  const NameEntries names_;
  const bool is_of_devices_;
  const bool may_have_unknown_;
};

}  // namespace

std::optional<ChunkBounds> CheckChunk(std::string_view records, NameEntries names,
                                      bool is_of_devices, bool may_have_unknown) {
  if (records.size() % 4 != 0) return std::nullopt;
  try {
    ChunkChecker checker(names, is_of_devices, may_have_unknown);
    for (chunk::Records next(records); !next.empty();) next.VisitNext(checker);
    return checker.bounds;
  } catch (const MalformedData&) {
    return std::nullopt;
  }
}

}  // namespace stint
