#include "trace/chunk/chunk_check.h"

#include <algorithm>

#include "base/byte_io.h"
#include "trace/chunk/chunk_layout.h"
#include "trace/model/device_record.h"

namespace stint {
namespace {

class ChunkChecker {
 public:
  ChunkChecker(NameEntries names, bool is_of_devices)
      : names_(names), is_of_devices_(is_of_devices) {}

  // Throws MalformedData.
  ChunkEdges Check(ByteReader records) {
    while (!records.empty()) {
      const auto word = records.Fixed<uint32_t>();
      if (word < detail::kBeginTag) {
        Remove(0);
      } else if (word < chunk::kLongTag) {
        Require(names_.Has(word - detail::kBeginTag));
        records.Fixed<uint32_t>();
        Begin();
      } else {
        const size_t size = chunk::SizeOf(word);
        CheckLong(chunk::KindOf(word),
                  ByteReader(records.Bytes(chunk::RecordBytes(size) - 4).substr(0, size)));
      }
    }
    return edges_;
  }

 private:
  static void Require(bool holds) {
    if (!holds) throw MalformedData("a record is malformed");
  }
  void RequireThread() const { Require(edges_.has_prologue && edges_.last.thread != 0); }
  void RequireNameOrNone(NameRef name) const { Require(name == 0 || names_.Has(name)); }
  static void RequireSpan(int64_t begin_ns, int64_t end_ns) {
    Require(begin_ns <= end_ns && WrappingSubtract(end_ns, begin_ns) >= 0);
  }

  void Begin() {
    RequireThread();
    ++edges_.last.depth;
  }
  void Remove(uint64_t position) { Require(position < edges_.last.depth--); }

  void CheckLong(chunk::Kind kind, ByteReader record) {
    if (kind == chunk::Kind::kPrologue) return CheckPrologue(record);
    Require(edges_.has_prologue || kind == chunk::Kind::kThread);
    if (kind == chunk::Kind::kWindow) {
      record.Fixed<chunk::Window>();
    } else if (is_of_devices_) {
      CheckOfDevices(kind, record);
    } else if (kind == chunk::Kind::kThread) {
      const uint64_t thread = record.Fixed<chunk::Thread>().id;
      Require(thread != 0 && (edges_.last.thread == 0 || edges_.last.thread == thread) &&
              record.remaining() <= chunk::kMaxLabelBytes);
      edges_.last.thread = thread;
    } else {
      RequireThread();
      CheckOfThread(kind, record);
    }
  }

  void CheckPrologue(ByteReader record) {
    const auto prologue = record.Fixed<chunk::Prologue>();
    Require(!edges_.has_prologue && prologue.depth <= prologue.scopes_before &&
            (prologue.depth == 0 || edges_.last.thread != 0) &&
            record.remaining() == std::min<uint64_t>(prologue.depth, chunk::kMaxRestatedScopes) *
                                      sizeof(detail::OpenScope));
    while (!record.empty()) RequireNameOrNone(record.Fixed<detail::OpenScope>().name);
    edges_.has_prologue = true;
    edges_.last.depth = prologue.depth;
    edges_.first = edges_.last;
  }

  void CheckOfThread(chunk::Kind kind, ByteReader record) {
    switch (kind) {
      case chunk::Kind::kThreadEnd:
        record.Fixed<chunk::ThreadEnd>();
        edges_.last = {};
        return;
      case chunk::Kind::kAdopter:
        return RequireNameOrNone(record.Fixed<chunk::Adopter>().name);
      case chunk::Kind::kNamedBegin:
        record.Fixed<chunk::NamedBegin>();
        Require(record.remaining() <= NameTable::kMaxNameBytes);
        return Begin();
      case chunk::Kind::kEndAt:
        return Remove(record.Fixed<chunk::EndAt>().position);
      case chunk::Kind::kDetach:
        return Remove(record.Fixed<chunk::Detach>().position);
      case chunk::Kind::kDetachedEnd:
        record.Fixed<chunk::DetachedEnd>();
        return;
      case chunk::Kind::kInstantMark:
        return Require(edges_.last.depth != 0);
      case chunk::Kind::kArgument:
        return CheckArgument(record);
      case chunk::Kind::kMemory: {
        const auto memory = record.Fixed<chunk::Memory>();
        return Require(memory.type <= static_cast<uint64_t>(TracerMemEventType::ReservedFree) &&
                       memory.bytes >= 0 && memory.peak_bytes >= 0 &&
                       record.remaining() <= chunk::kMaxLabelBytes);
      }
      default:
        Require(false);
    }
  }

  void CheckArgument(ByteReader record) const {
    constexpr auto kString = static_cast<uint16_t>(detail::ArgType::kString);
    const auto argument = record.Fixed<chunk::Argument>();
    const bool is_op_info = argument.position >= chunk::Argument::kOperatorType;
    Require((is_op_info ? 0 : argument.position) < edges_.last.depth && argument.type <= kString &&
            record.Bytes(argument.key_size).size() <= chunk::kMaxLabelBytes);
    Require(argument.type == kString ? record.remaining() <= chunk::kMaxValueBytes
                                     : record.remaining() == sizeof(uint64_t));
  }

  void CheckOfDevices(chunk::Kind kind, ByteReader record) const {
    if (kind == chunk::Kind::kHostPosition) {
      record.Fixed<chunk::HostPosition>();
    } else if (kind == chunk::Kind::kPoint) {
      Require(names_.Has(record.Fixed<chunk::Point>().name));
    } else if (kind == chunk::Kind::kDeviceCall) {
      const auto call = record.Fixed<chunk::Call>();
      RequireNameOrNone(call.name);
      RequireSpan(call.call.begin_ns, call.call.end_ns);
    } else if (kind == chunk::Kind::kDeviceOp) {
      const auto op = record.Fixed<chunk::Op>();
      for (const NameRef name : {op.name, op.device, op.origin}) RequireNameOrNone(name);
      RequireSpan(op.op.begin_ns, op.op.end_ns);
      Require(static_cast<size_t>(op.op.kind) < kDeviceOpKindCount && op.op.bytes >= 0);
    } else {
      Require(kind == chunk::Kind::kGraphNode);
      record.Fixed<chunk::GraphNode>();
    }
  }

  const NameEntries names_;
  const bool is_of_devices_;
  ChunkEdges edges_;
};

}  // namespace

std::optional<ChunkEdges> CheckChunk(std::string_view records, NameEntries names,
                                     bool is_of_devices) {
  try {
    return ChunkChecker(names, is_of_devices).Check(ByteReader(records));
  } catch (const MalformedData&) {
    return std::nullopt;
  }
}

}  // namespace stint
