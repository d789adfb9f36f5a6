#include "import/chrome/device_events.h"

#include <algorithm>
#include <charconv>

#include "base/text/text.h"
#include "import/producers/categories.h"
#include "import/producers/torch_collectives.h"

namespace stint {
namespace {

uint32_t SmallNumberIn(const JsonToken& token) {
  return static_cast<uint32_t>(std::min<uint64_t>(token.Unsigned().value_or(0), UINT32_MAX));
}

std::array<uint32_t, 3> DimensionsIn(const JsonToken& token) {
  std::array<uint32_t, 3> sizes{};
  const std::vector<JsonToken> items = token.Items();
  for (size_t i = 0; i < std::min(items.size(), sizes.size()); ++i)
    sizes[i] = SmallNumberIn(items[i]);
  return sizes;
}

// An old Kineto's tid is "stream 7". Stint's own is just a row.
uint64_t StreamOf(const RawEvent& event) {
  JsonToken stream = event.args["stream"];
  if (!stream.is_present() && !event.args["device"].is_present()) stream = event.main.tid;
  constexpr std::string_view kWord = "stream ";
  if (StartsWith(stream.text, kWord)) stream.text.remove_prefix(kWord.size());
  const uint64_t number = stream.Unsigned().value_or(DeviceOp::kNoStream);
  return number == UINT32_MAX ? DeviceOp::kNoStream : number;
}

uint64_t AddressIn(const JsonToken& token) {
  if (!StartsWith(token.text, "0x")) return static_cast<uint64_t>(token.Integer().value_or(0));
  uint64_t address = 0;
  std::from_chars(token.text.data() + 2, token.text.data() + token.text.size(), address, 16);
  return address;
}

// XLA writes a copy's details as text: "kind_src:pinned kind_dst:device size:64 dest:0".
int64_t BytesOfOp(const JsonFields& args) {
  constexpr std::string_view kWord = "size:";
  int64_t bytes = args["bytes"].Integer().value_or(0);
  const std::string_view details = args["memcpy_details"].text;
  if (const size_t word = details.find(kWord); word != std::string_view::npos) {
    std::from_chars(details.data() + word + kWord.size(), details.data() + details.size(), bytes);
  }
  return std::max<int64_t>(bytes, 0);
}

// By c10's DeviceType.
std::string KinetoPlace(const JsonFields& args) {
  const uint64_t type = args["Device Type"].Unsigned().value_or(0);
  if (type == 0) return "cpu";
  return (type == 1 ? "cuda:" : "device " + std::to_string(type) + ":") +
         std::to_string(args["Device Id"].Integer().value_or(0));
}

}  // namespace

OpRecord OpDetailsOf(const RawEvent& event, DeviceOpKind kind, bool keeps_shape,
                     ImportedTrace& trace) {
  const JsonFields& args = event.args;
  OpRecord op;
  op.kind = kind;
  if (const JsonToken& origin = args["scope"]; origin.kind == JsonToken::kString) {
    op.origin = &trace.SiteOf(origin.text, TypeNamed(args["scope type"].text),
                              RoleNamed(args["scope role"].text));
  }
  op.stream = StreamOf(event);
  op.graph_node = args["graph node id"].Unsigned().value_or(0);
  op.bytes = BytesOfOp(args);
  if (kind == DeviceOpKind::kKernel) op.collective = CollectiveOfKernel(args);
  if (kind == DeviceOpKind::kKernel && keeps_shape) {
    op.shape = {DimensionsIn(args["grid"]), DimensionsIn(args["block"]),
                SmallNumberIn(args["registers per thread"]), SmallNumberIn(args["shared memory"])};
  }
  return op;
}

std::optional<MemoryEvent> MemoryEventOf(const RawEvent& event, int64_t time_ns,
                                         ImportedTrace& trace) {
  if (event.main.name.text != "[memory]") return std::nullopt;
  const JsonFields& args = event.args;
  const std::optional<uint64_t> own_type = event.own["memory"].Unsigned();
  const std::optional<int64_t> change = args[own_type ? "bytes" : "Bytes"].Integer();
  if (!change || *change == INT64_MIN) return std::nullopt;

  MemoryEvent memory{};
  memory.time_ns = time_ns;
  memory.bytes = std::abs(*change);
  if (own_type) {
    memory.place = trace.SiteOf(args["place"].text).name;
    memory.type = static_cast<TracerMemEventType>(*own_type & 3);
    memory.address = AddressIn(args["address"]);
    memory.current_bytes = args["current"].Integer().value_or(0);
    memory.peak_bytes = std::max<int64_t>(args["peak"].Integer().value_or(0), 0);
  } else {
    memory.place = trace.SiteOf(KinetoPlace(args)).name;
    memory.type = *change < 0 ? TracerMemEventType::Free : TracerMemEventType::Allocate;
    memory.address = AddressIn(args["Addr"]);
    memory.current_bytes = args["Total Allocated"].Integer().value_or(kUnknownBytes);
    memory.peak_bytes = kUnknownBytes;
  }
  return memory;
}

}  // namespace stint
