// The FileWriter's ops for device records.

#include "base/arithmetic.h"
#include "trace/file/file_writer.h"

namespace stint {

uint64_t FileWriter::OptionalNumberOf(const Site* site) {
  return site == nullptr ? 0 : uint64_t{NumberOf(*site)} + 1;
}

void FileWriter::PutDeviceTime(int64_t time_ns) {
  times_.Signed(WrappingSubtract(time_ns, std::exchange(device_clock_ns_, time_ns)));
}

void FileWriter::PutCorrelation(uint64_t correlation) {
  ops_.Varint(correlation == 0 ? 0 : 1);
  if (correlation == 0) return;
  ops_.Signed(static_cast<int64_t>(correlation - std::exchange(last_correlation_, correlation)));
}

void FileWriter::OnDeviceCall(const CallRecord& call) {
  FlushIfFull();
  const uint32_t site = NumberOf(*call.site);
  ops_.Varint(file::kDeviceCall);
  ops_.Varint(site);
  ops_.Varint(call.thread);
  PutCorrelation(call.correlation);
  PutDeviceTime(call.begin_ns);
  times_.Varint(static_cast<uint64_t>(Elapsed(call.begin_ns, call.end_ns)));
}

void FileWriter::OnDeviceOp(const OpRecord& op) {
  FlushIfFull();
  const uint32_t site = NumberOf(*op.site);
  const uint32_t device = NumberOf(*op.device);
  const uint64_t origin = OptionalNumberOf(op.origin);
  ops_.Varint(file::kDeviceOp);
  ops_.Varint(site);
  ops_.Varint(device);
  ops_.Varint(origin);
  ops_.Varint(static_cast<uint64_t>(op.kind));
  ops_.Varint(op.stream + 1);
  PutCorrelation(op.correlation);
  ops_.Varint(op.graph_node);
  ops_.Varint(static_cast<uint64_t>(op.bytes));
  if (op.kind == DeviceOpKind::kKernel) file::Put(ops_, op.shape);
  PutDeviceTime(op.begin_ns);
  times_.Varint(static_cast<uint64_t>(Elapsed(op.begin_ns, op.end_ns)));
}

void FileWriter::OnGraphNode(const GraphNodeRecord& node) {
  FlushIfFull();
  ops_.Varint(file::kGraphNode);
  ops_.Varint(node.node);
  ops_.Varint(node.thread);
  PutDeviceTime(node.time_ns);
}

void FileWriter::OnOpTotals(const OpGroup& group, const OpTotals& totals) {
  FlushIfFull();
  const uint32_t site = NumberOf(*group.site);
  const uint32_t scope = group.scope == nullptr ? 0 : NumberOf(*group.scope);
  ops_.Varint(file::kOpTotals);
  ops_.Varint(site);
  ops_.Varint(static_cast<uint64_t>(group.kind));
  ops_.Varint(static_cast<uint64_t>(group.attribution));
  if (group.attribution == Attribution::kScope) ops_.Varint(scope);
  file::Put(ops_, totals);
}

void FileWriter::OnDeviceTotals(const DeviceStats& totals) {
  FlushIfFull();
  ops_.Varint(file::kDeviceTotals);
  file::Put(ops_, totals);
}

}  // namespace stint
