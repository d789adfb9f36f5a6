// The ChromeWriter's events for device records, with the categories and fields that PyTorch uses.

#include <fmt/format.h>

#include "analysis/attribution/device_rows.h"
#include "base/arithmetic.h"
#include "render/chrome/chrome_writer.h"
#include "render/json/json_text.h"
#include "trace/model/chrome_names.h"

namespace stint {
namespace {

constexpr std::string_view kFlowFields = R"("name":"ac2g","cat":"ac2g")";

std::string ArgumentsOf(const OpRecord& op) {
  const std::string_view device = op.device->name;
  const bool is_number = device.size() < 10 &&
                         device.find_first_not_of("0123456789") == std::string_view::npos &&
                         (device == "0" || (!device.empty() && device.front() != '0'));
  std::string args =
      fmt::format(R"(,"args":{{"device":{})", is_number ? std::string(device) : JsonString(device));
  const auto out = std::back_inserter(args);
  if (op.stream != DeviceOp::kNoStream) fmt::format_to(out, R"(,"stream":{})", op.stream);
  if (op.correlation != 0) fmt::format_to(out, R"(,"correlation":{})", op.correlation);
  if (op.graph_node != 0) fmt::format_to(out, R"(,"graph node id":{})", op.graph_node);
  if (op.origin != nullptr) {
    fmt::format_to(out, R"(,"scope":{},"scope type":"{}","scope role":"{}")",
                   JsonString(op.origin->name), chrome::CategoryOf(op.origin->type),
                   RoleName(op.origin->role));
  }
  if (op.kind == DeviceOpKind::kKernel) {
    fmt::format_to(out, R"(,"grid":[{}],"block":[{}],"registers per thread":{},"shared memory":{})",
                   fmt::join(op.shape.grid, ","), fmt::join(op.shape.block, ","),
                   op.shape.registers, op.shape.shared_bytes);
  } else if (IsWork(op.kind)) {
    const int64_t rate = BytesPerSecond(op.bytes, Elapsed(op.begin_ns, op.end_ns));
    fmt::format_to(out, R"json(,"bytes":{},"memory bandwidth (GB/s)":{}.{:09})json", op.bytes,
                   rate / 1'000'000'000, rate % 1'000'000'000);
  }
  return args += '}';
}

}  // namespace

std::string ChromeWriter::PlaceOfCaller(uint32_t os_id) {
  if (const ThreadInfo* const known = callers_.Find(os_id)) {
    return ChromePlace(PidOf(*known), known->id);
  }
  const ThreadInfo bare{chrome::kFirstBareThreadId + os_id, os_id, fmt::format("thread {}", os_id)};
  NameThread(bare);
  callers_.End(bare);  // Nothing else will say that it has ended.
  return ChromePlace(info_.pid, bare.id);
}

void ChromeWriter::Put(const CallRecord& call) {
  const std::string place = PlaceOfCaller(call.thread);
  Open('X', NameFields(*call.site, "cuda_runtime"), place, call.begin_ns);
  PutDuration(Elapsed(call.begin_ns, call.end_ns));
  if (call.correlation != 0) {
    text_.Append(fmt::format(R"(,"args":{{"correlation":{}}}}})", call.correlation));
    Open('s', kFlowFields, place, call.begin_ns);
    text_.Append(fmt::format(R"(,"id":{})", call.correlation));
  }
  Close();
}

void ChromeWriter::Put(const GraphNodeRecord& node) {
  Open('M', fmt::format(R"("name":"{}")", chrome::kGraphNodeEvent), PlaceOfCaller(node.thread),
       node.time_ns);
  text_.Append(fmt::format(R"(,"args":{{"node":{}}})", node.node));
  Close();
}

void ChromeWriter::Put(const OpRecord& op) {
  const std::string name_fields =
      NameFields(*op.site, chrome::kOpCategories[static_cast<size_t>(op.kind)]);
  const std::optional<StreamTracks::Track> track = stream_tracks_.Place(op);
  if (!track) {
    const std::string id = fmt::format(R"(,"id":"0x{:x}")", ++async_count_);
    Open('b', name_fields, own_place_, op.begin_ns);
    PutStanding({}, op.end_ns);
    text_.Append(id + ArgumentsOf(op) + '}');
    Open('e', name_fields, own_place_, op.end_ns);
    text_.Append(id + R"(,"stint":{"told":true})");
    return Close();
  }

  const uint32_t pid = chrome::kFirstDevicePid + track->device;
  const uint64_t row = uint64_t{track->number} + 1;
  if (track->is_new_device) {
    Put(ProcessInfo{pid, fmt::format("Device {}", op.device->name)});
  }
  if (!track->new_name.empty()) {
    PutName("thread_name", pid, row, track->new_name);
  }

  const std::string place = ChromePlace(pid, row);
  Open('X', name_fields, place, op.begin_ns);
  PutDuration(Elapsed(op.begin_ns, op.end_ns));
  text_.Append(ArgumentsOf(op));
  if (op.correlation != 0) {
    text_.Append("}");
    Open('f', kFlowFields, place, op.begin_ns);
    text_.Append(fmt::format(R"(,"id":{},"bp":"e")", op.correlation));
  }
  Close();
}

}  // namespace stint
