// The ChromeWriter's events for device records, with the categories and fields that PyTorch uses.

#include <fmt/format.h>

#include "analysis/attribution/device_rows.h"
#include "base/arithmetic.h"
#include "render/chrome/chrome_writer.h"
#include "render/json/json_text.h"
#include "trace/model/chrome_names.h"

namespace stint {
namespace {

constexpr size_t kMaxEndedThreads = 1024;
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

// Its calls may still be on their way, so it is known until many later threads have ended.
void ChromeWriter::RetireCaller(const ThreadInfo& thread) {
  ended_threads_.emplace_back(thread.os_id, thread.id);
  if (ended_threads_.size() <= kMaxEndedThreads) return;
  const auto [os_id, id] = ended_threads_.front();
  ended_threads_.pop_front();
  const auto known = callers_.find(os_id);
  if (known != callers_.end() && known->second.id == id) callers_.erase(known);
}

const std::string& ChromeWriter::PlaceOfCaller(uint32_t os_id) {
  if (const auto known = callers_.find(os_id); known != callers_.end()) return known->second.place;
  const ThreadInfo bare{chrome::kFirstBareThreadId + os_id, os_id, fmt::format("thread {}", os_id)};
  RetireCaller(bare);
  NameThread(bare);
  return (callers_[os_id] = {bare.id, ChromePlace(info_.pid, bare.id)}).place;
}

void ChromeWriter::OnDeviceCall(const CallRecord& call) {
  const std::string& place = PlaceOfCaller(call.thread);
  Open('X', NameFields(*call.site, "cuda_runtime"), place, call.begin_ns);
  PutDuration(Elapsed(call.begin_ns, call.end_ns));
  if (call.correlation != 0) {
    text_.Append(fmt::format(R"(,"args":{{"correlation":{}}}}})", call.correlation));
    Open('s', kFlowFields, place, call.begin_ns);
    text_.Append(fmt::format(R"(,"id":{})", call.correlation));
  }
  Close();
}

void ChromeWriter::OnGraphNode(const GraphNodeRecord& node) {
  Open('M', fmt::format(R"("name":"{}")", chrome::kGraphNodeEvent), PlaceOfCaller(node.thread),
       node.time_ns);
  text_.Append(fmt::format(R"(,"args":{{"node":{}}})", node.node));
  Close();
}

void ChromeWriter::OnDeviceOp(const OpRecord& op) {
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
    OnProcess({pid, fmt::format("Device {}", op.device->name)});
  }
  if (!track->new_name.empty()) {
    PutName("thread_name", pid, row, R"("name":)" + JsonString(track->new_name));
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
