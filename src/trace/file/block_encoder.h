#pragma once

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "base/byte_io.h"
#include "base/distribution.h"
#include "trace/file/call_packer.h"
#include "trace/file/file_format.h"

namespace stint {

// Builds the ops and the times of one block. A record is its fields, then EndRecord(). It is a
// visitor for record_fields.h, and FieldReader is its mirror.
class BlockEncoder {
 public:
  static constexpr bool kChanges = false;

  BlockEncoder() { OpenRecord(); }

  std::string_view ops() const { return ops_.view().substr(0, record_start_); }
  std::string_view times() const { return times_.view(); }
  size_t size() const { return record_start_ + times_.size(); }
  // If asked, it opens with the same sites unless they are many, so that their numbers hold.
  void StartNextBlock(bool keeps_sites);
  const SiteCodes& site_codes() const { return site_codes_; }

  // These return how many scopes they have begun.
  uint64_t PutEdges(Edges edges);
  uint64_t PutCalls(CallWalk& walk);
  uint64_t PutCalls(const PackedCalls& calls);
  void EndRecord(uint64_t kind);

  static bool HasMore() { return true; }
  template <typename T>
  void Count(T value) {
    ops_.Varint(static_cast<uint64_t>(value));
  }
  template <typename T>
  void Signed(T value) {
    ops_.Signed(static_cast<int64_t>(value));
  }
  template <typename Enum>
  void Choice(Enum value, Enum /*last*/) {
    Count(value);
  }
  template <typename List>
  void Size(const List& list, size_t /*most*/) {
    Count(list.size());
  }
  void Id(uint64_t id) { Count(id); }
  void OsThread(uint32_t id) { Count(id); }
  void StreamNumber(uint64_t stream) { Count(stream + 1); }  // So that kNoStream is 0.
  void Text(std::string_view text) { ops_.String(text); }
  void Name(std::string_view name) { Text(name); }
  // With its bytes reversed, a round number is a small varint.
  void DoubleBits(uint64_t bits) { Count(__builtin_bswap64(bits)); }
  void Double(double value) { DoubleBits(BitsOf(value)); }
  void OrderedDouble(double value) { Double(value); }
  void SiteRef(const Site* site) { Count(NumberOf(*site)); }
  void Device(const Site* device) { SiteRef(device); }
  void OptionalSite(const Site* site) { Count(site == nullptr ? 0 : NumberOf(*site) + 1); }
  void Key(uint64_t key) { Signed(key - std::exchange(state_.key, key)); }
  void Correlation(uint64_t correlation);
  void Path(const CallPath& path);
  void PathLabels(const CallPath& path);
  void Locations(const std::vector<Location>& locations);
  void Durations(const Histogram& histogram);
  void Buckets(const std::vector<MetricData::Bucket>& buckets);

  void MoveClock(int64_t time_ns) { PutTime(std::exchange(state_.clock_ns, time_ns), time_ns); }
  void ThreadTime(int64_t time_ns) { PutTime(state_.clock_ns, time_ns); }
  void DeviceTime(int64_t time_ns) { PutTime(std::exchange(state_.device_ns, time_ns), time_ns); }
  void DeviceSpan(int64_t begin_ns, int64_t end_ns);

 private:
  // The site's number in this block. A site that is new to the block gets its record first.
  uint64_t NumberOf(const Site& site) {
    const bool is_defined = site.index < numbers_.size() && numbers_[site.index] != 0;
    return is_defined ? numbers_[site.index] - 1 : Define(site);
  }
  uint32_t Define(const Site& site);
  const Edge* PutEdges(const Edge* edge, const Edge* end, const uint32_t* first_number,
                       uint64_t& begin_count);
  // Fields are written in place, after room for the usual header, which has four small varints.
  static constexpr size_t kUsualHeaderBytes = 4;
  void OpenRecord() {
    record_start_ = ops_.size();
    ops_.Commit(ops_.Reserve(kUsualHeaderBytes) + kUsualHeaderBytes);
  }
  std::string_view fields() const { return ops_.view().substr(record_start_ + kUsualHeaderBytes); }
  void CutOpsAt(size_t size) { ops_.Commit(ops_.data() + size); }
  void PutTime(int64_t from_ns, int64_t time_ns) {
    times_.Signed(WrappingSubtract(time_ns, from_ns));
    ++time_count_;
  }

  ByteWriter ops_;
  ByteWriter times_;
  file::BlockState state_;
  size_t record_start_ = 0;  // Of the record in hand.
  uint64_t time_count_ = 0;
  std::vector<uint32_t> numbers_;  // By Site::index: the number plus 1, or 0.
  SiteCodes site_codes_;
  RecentTexts texts_;
  std::vector<uint32_t> defined_sites_;
  std::string definitions_;  // Their records, until those pass a limit.
};

}  // namespace stint
