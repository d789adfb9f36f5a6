// The BlockDecoder's ops for device records.

#include "base/arithmetic.h"
#include "trace/file/block_decoder.h"
#include "trace/file/file_format.h"

namespace stint {
namespace {

DeviceOpKind GetKind(ByteReader& ops) {
  return static_cast<DeviceOpKind>(ops.VarintBelow(kDeviceOpKindCount));
}

}  // namespace

int64_t BlockDecoder::GetDeviceTime(ByteReader& times) {
  return device_clock_ns_ = WrappingAdd(device_clock_ns_, times.Signed());
}

uint64_t BlockDecoder::GetCorrelation(ByteReader& ops) {
  return ops.VarintBelow(2) == 0 ? 0 : last_correlation_ += static_cast<uint64_t>(ops.Signed());
}

void BlockDecoder::DecodeDeviceCall(ByteReader& ops, ByteReader& times) {
  CallRecord call;
  call.site = &SiteAt(ops.Varint());
  call.thread = static_cast<uint32_t>(ops.Varint());
  call.correlation = GetCorrelation(ops);
  call.begin_ns = GetDeviceTime(times);
  call.end_ns = SaturatingAdd(call.begin_ns, times.NonNegative());
  stream_.sink().OnDeviceCall(call);
}

void BlockDecoder::DecodeDeviceOp(ByteReader& ops, ByteReader& times) {
  OpRecord op;
  op.site = &SiteAt(ops.Varint());
  op.device = &SiteAt(ops.Varint());
  if (const uint64_t origin = ops.Varint()) op.origin = &SiteAt(origin - 1);
  op.kind = GetKind(ops);
  op.stream = ops.Varint() - 1;
  op.correlation = GetCorrelation(ops);
  op.graph_node = ops.Varint();
  op.bytes = ops.NonNegative();
  if (op.kind == DeviceOpKind::kKernel) op.shape = file::GetKernelShape(ops);
  op.begin_ns = GetDeviceTime(times);
  op.end_ns = SaturatingAdd(op.begin_ns, times.NonNegative());
  stream_.sink().OnDeviceOp(op);
}

void BlockDecoder::DecodeGraphNode(ByteReader& ops, ByteReader& times) {
  GraphNodeRecord node{};
  node.node = ops.Varint();
  node.thread = static_cast<uint32_t>(ops.Varint());
  node.time_ns = GetDeviceTime(times);
  stream_.sink().OnGraphNode(node);
}

void BlockDecoder::DecodeOpTotals(ByteReader& ops) {
  OpGroup group{};
  group.site = &SiteAt(ops.Varint());
  group.kind = GetKind(ops);
  group.attribution = static_cast<Attribution>(
      ops.VarintBelow(static_cast<uint64_t>(Attribution::kUnattributed) + 1));
  if (group.attribution == Attribution::kScope) group.scope = &SiteAt(ops.Varint());
  stream_.sink().OnOpTotals(group, file::GetOpTotals(ops));
}

}  // namespace stint
